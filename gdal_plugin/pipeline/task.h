// Work that either a worker or the thread that needs it may run.
#pragma once

#include <cpl_string.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

namespace gpufilter::plugin {

/// The work sees the thread-local GDAL configuration of the thread that made the task. Its
/// warnings and its exception wait for `report`.
class Task {
 public:
  using Work = std::function<void(const std::stop_token&)>;

  explicit Task(Work work);

  /// Whether this thread is running a task. Reads made from one must not wait for the workers,
  /// which may all be waiting for this thread.
  [[nodiscard]] static bool inside();

  /// Runs the work here, unless it has already started. Returns whether it did. Run from within
  /// another task, as when a source is itself filtered, it stops with that one.
  bool try_run() noexcept;

  void request_stop() { stop_.request_stop(); }

  /// Asks the work to stop. If it has not started, it is done at once.
  void cancel();

  [[nodiscard]] bool started() const { return started_; }
  [[nodiscard]] bool done() const { return done_; }

  /// Once done, the work holds nothing that it captured.
  void wait();
  bool wait_until(std::chrono::steady_clock::time_point deadline);

  /// For a task that is done: shows its warnings on this thread and throws its exception, each
  /// once.
  void report();

  /// For a task that is done: whether it failed on another thread, and might not on this one.
  /// Some sources work only on the thread that opened them, and some failures pass.
  [[nodiscard]] bool worth_repeating() const;

 private:
  Work work_;
  CPLStringList options_;
  std::stop_source stop_;
  std::vector<std::string> warnings_;
  std::exception_ptr error_;
  bool device_failed_ = false;
  std::thread::id thread_;

  std::atomic<bool> started_ = false;
  std::atomic<bool> done_ = false;
  std::mutex mutex_;
  std::condition_variable finished_;
};

}  // namespace gpufilter::plugin
