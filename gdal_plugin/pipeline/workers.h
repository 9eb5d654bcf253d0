// The process's one pool of worker threads. It starts with its first task.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

#include "gdal_plugin/pipeline/task.h"

namespace gpufilter::plugin {

/// Tasks that a reader is waiting for run before those that read ahead.
enum class Urgency : uint8_t { awaited, ahead };

/// How many threads a read may use: the configured number, or only its own within a task.
[[nodiscard]] inline int usable_threads(int setting) { return Task::inside() ? 1 : setting; }

/// Offers the task to the workers; it starts once fewer than `threads` of them are busy. Nothing
/// promises that one takes it (none does if `threads` is 1), so whoever needs it calls `try_run`.
void offer(std::shared_ptr<Task> task, Urgency urgency, int threads);

/// Calls `work` with each number below `count`, here and on the workers, and waits for them all.
void in_parallel(size_t count, int threads, const std::function<void(size_t)>& work);

[[nodiscard]] bool on_worker();

/// Exit handlers run last first. Call this after starting a library that the workers use, so that
/// they stop before it does.
void stop_workers_first_at_exit();

}  // namespace gpufilter::plugin
