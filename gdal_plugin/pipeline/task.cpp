#include "gdal_plugin/pipeline/task.h"

#include <cpl_conv.h>

#include <utility>

#include "core/system/error.h"
#include "gdal_plugin/support/errors.h"

namespace gpufilter::plugin {
namespace {

/// The stop token of the innermost task that this thread is running; null outside any.
thread_local const std::stop_token* running = nullptr;

/// Gives this thread a task's configuration options and stop token while it lives.
class TaskScope {
 public:
  TaskScope(const CPLStringList& options, std::stop_token stop)
      : previous_(CPLGetThreadLocalConfigOptions()),
        stop_(std::move(stop)),
        outer_(std::exchange(running, &stop_)) {
    CPLSetThreadLocalConfigOptions(options.List());
  }
  TaskScope(const TaskScope&) = delete;
  TaskScope& operator=(const TaskScope&) = delete;
  ~TaskScope() {
    CPLSetThreadLocalConfigOptions(previous_.List());
    running = outer_;
  }

 private:
  CPLStringList previous_;
  std::stop_token stop_;
  const std::stop_token* outer_;
};

}  // namespace

Task::Task(Work work) : work_(std::move(work)), options_(CPLGetThreadLocalConfigOptions()) {
  // The tasks are the parallelism. GDAL's own pool would multiply it, hide recursion from GDAL's
  // per-thread guards, and hang in a forked child.
  options_.SetNameValue("GDAL_NUM_THREADS", "1");
  options_.SetNameValue("VRT_NUM_THREADS", "1");
}

bool Task::inside() { return running != nullptr; }

bool Task::try_run() noexcept {
  if (started_.exchange(true)) return false;
  thread_ = std::this_thread::get_id();
  try {
    const std::stop_callback inherit(inside() ? *running : std::stop_token(),
                                     [this] { request_stop(); });
    if (stop_.stop_requested()) throw Cancelled();
    const TaskScope scope(options_, stop_.get_token());
    const CapturedErrors errors;
    work_(stop_.get_token());
    warnings_ = errors.messages();
  } catch (const DeviceError&) {
    device_failed_ = true;
    error_ = std::current_exception();
  } catch (...) {
    error_ = std::current_exception();
  }
  work_ = nullptr;
  const std::scoped_lock lock(mutex_);
  done_ = true;
  finished_.notify_all();
  return true;
}

void Task::cancel() {
  request_stop();
  try_run();
}

void Task::wait() {
  std::unique_lock lock(mutex_);
  finished_.wait(lock, [this] { return done(); });
}

bool Task::wait_until(std::chrono::steady_clock::time_point deadline) {
  std::unique_lock lock(mutex_);
  return finished_.wait_until(lock, deadline, [this] { return done(); });
}

void Task::report() {
  for (const std::string& warning : std::exchange(warnings_, {})) warn(warning);
  // Give up the exception here. If a worker freed it later, ThreadSanitizer would report a race, as
  // it can't see an exception's reference count.
  if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
}

bool Task::worth_repeating() const {
  return error_ && !device_failed_ && thread_ != std::this_thread::get_id();
}

}  // namespace gpufilter::plugin
