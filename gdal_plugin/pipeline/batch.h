// A rectangle of some bands' blocks, which one task computes together or loads from a store.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "gdal_plugin/pipeline/compute.h"
#include "gdal_plugin/pipeline/task.h"

namespace gpufilter::plugin {

class Batch {
 public:
  /// The most that a process's batches may take, and the part of that which read-ahead may. On a
  /// GPU this memory is pinned.
  static constexpr int64_t kBudget = int64_t{192} << 20;
  static constexpr int64_t kAheadBudget = int64_t{144} << 20;

  /// The memory that the process's batches hold, or will when they run.
  [[nodiscard]] static int64_t bytes_in_flight();

  /// `bands` are indices in ResultLayout::bands, and `plan` makes just those.
  Batch(std::shared_ptr<const Engine> engine, std::vector<int> bands, Plan plan, const Rect& rect);

  [[nodiscard]] const std::vector<int>& bands() const { return bands_; }
  [[nodiscard]] const Plan& plan() const { return *plan_; }
  [[nodiscard]] const Rect& rect() const { return rect_; }
  [[nodiscard]] const std::shared_ptr<Task>& task() const { return task_; }

  /// Null unless the task is done and has succeeded.
  [[nodiscard]] const Tile* result(int band) const;

 private:
  struct Output;

  std::vector<int> bands_;
  std::shared_ptr<const Plan> plan_;
  Rect rect_;
  std::shared_ptr<Output> output_;
  std::shared_ptr<Task> task_;
};

}  // namespace gpufilter::plugin
