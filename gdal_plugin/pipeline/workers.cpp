#include "gdal_plugin/pipeline/workers.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <deque>
#include <system_error>
#include <utility>

#include "core/system/process.h"

namespace gpufilter::plugin {
namespace {

thread_local bool is_worker = false;

class Pool {
 public:
  void offer(std::shared_ptr<Task> task, Urgency urgency, int threads) {
    const std::scoped_lock lock(mutex_);
    if (closed_) return;
    queues_[static_cast<size_t>(urgency)].push_back({std::move(task), threads});
    const size_t wanted = running_.size() + queues_[0].size() + queues_[1].size();
    if (workers_ < std::min<size_t>(threads, wanted)) add_worker();
    if (std::cmp_less(running_.size(), threads)) work_waits_.notify_one();
  }

  /// Lets running tasks end, so that no worker holds one of GDAL's locks when a child copies it.
  void pause() {
    std::unique_lock lock(mutex_);
    ++pauses_;
    await_rest(lock);
  }

  void resume() {
    const std::scoped_lock lock(mutex_);
    pauses_ = std::max(pauses_ - 1, 0);
    work_waits_.notify_all();
  }

  void close() {
    std::unique_lock lock(mutex_);
    if (std::exchange(closed_, true)) return;
    for (const auto& task : running_) task->request_stop();
    await_rest(lock);
  }

 private:
  struct Entry {
    std::shared_ptr<Task> task;
    int threads;
  };

  void add_worker() {
    try {
      std::thread([this] { serve(); }).detach();
      ++workers_;
    } catch (const std::system_error&) {
      // The system has no more threads to give. Callers run what no worker takes.
      return;
    }
  }

  /// The wait is limited because a task may need something that this thread holds, such as
  /// Python's interpreter lock.
  void await_rest(std::unique_lock<std::mutex>& lock) {
    if (is_worker) return;
    at_rest_.wait_for(lock, std::chrono::seconds(10), [this] { return running_.empty(); });
  }

  std::shared_ptr<Task> take() {
    if (closed_ || pauses_ > 0) return nullptr;
    for (auto& queue : queues_) {
      while (!queue.empty() && queue.front().task->started()) queue.pop_front();
      if (queue.empty() || std::cmp_greater_equal(running_.size(), queue.front().threads)) continue;
      auto task = std::move(queue.front().task);
      queue.pop_front();
      return task;
    }
    return nullptr;
  }

  [[noreturn]] void serve() {
    is_worker = true;
    std::unique_lock lock(mutex_);
    for (;;) {
      std::shared_ptr<Task> task;
      work_waits_.wait(lock, [&] { return (task = take()) != nullptr; });
      running_.push_back(task);
      lock.unlock();
      task->try_run();
      lock.lock();
      std::erase(running_, task);
      if (running_.empty()) at_rest_.notify_all();
    }
  }

  std::mutex mutex_;
  std::condition_variable work_waits_;
  std::condition_variable at_rest_;
  std::array<std::deque<Entry>, 2> queues_;
  std::vector<std::shared_ptr<Task>> running_;
  size_t workers_ = 0;
  int pauses_ = 0;
  bool closed_ = false;
};

template <void (Pool::*Action)()>
void if_started() {
  if (Pool* pool = process_wide<Pool>().find()) (pool->*Action)();
}

Pool& pool() {
  static std::once_flag hooks;
  std::call_once(hooks, [] {
    around_fork(if_started<&Pool::pause>, if_started<&Pool::resume>);
    stop_workers_first_at_exit();
  });
  return process_wide<Pool>().get();
}

}  // namespace

void offer(std::shared_ptr<Task> task, Urgency urgency, int threads) {
  if (threads > 1) pool().offer(std::move(task), urgency, threads);
}

void in_parallel(size_t count, int threads, const std::function<void(size_t)>& work) {
  if (count == 1) return work(0);
  const auto task_for = [&](size_t index) {
    return std::make_shared<Task>([&work, index](const std::stop_token&) { work(index); });
  };
  std::vector<std::shared_ptr<Task>> tasks;
  tasks.reserve(count);
  for (size_t index = 0; index < count; ++index) tasks.push_back(task_for(index));

  // The tasks point into the caller's stack, so none may outlive this call.
  try {
    for (size_t index = 1; index < count; ++index) offer(tasks[index], Urgency::awaited, threads);
    for (const auto& task : tasks) task->try_run();
    for (size_t index = 0; index < count; ++index) {
      tasks[index]->wait();
      if (tasks[index]->worth_repeating()) (tasks[index] = task_for(index))->try_run();
      tasks[index]->report();
    }
  } catch (...) {
    for (const auto& task : tasks) task->cancel();
    for (const auto& task : tasks) task->wait();
    throw;
  }
}

bool on_worker() { return is_worker; }

void stop_workers_first_at_exit() { static_cast<void>(std::atexit(if_started<&Pool::close>)); }

}  // namespace gpufilter::plugin
