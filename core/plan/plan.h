// A graph of planes, which are band-sized rasters: sources, results, and those in between.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/filters/filter.h"
#include "core/kernels/formula.h"
#include "core/plan/pass.h"

namespace gpufilter {

struct Plane {
  Encoding encoding;
  Codec codec;
  int step = -1;  ///< that makes it; -1 for a source
  int band = 0;   ///< for a source: the number that it was given
};

/// One pass, and the planes that it reads and makes.
struct Step {
  struct Output {
    PlaneId plane = 0;
    Formula formula;
    bool empty_window_is_valid = false;
  };

  std::shared_ptr<const Pass> pass;
  PlaneId input = 0;   ///< that the window moves over
  PlaneId centre = 0;  ///< that gives each result's centre, and decides its validity
  std::vector<Output> outputs;
  std::vector<PlaneId> beside;  ///< more planes that the window moves over

  /// All the planes that it reads.
  [[nodiscard]] std::vector<PlaneId> reads() const {
    std::vector<PlaneId> planes{input, centre};
    planes.insert(planes.end(), beside.begin(), beside.end());
    return planes;
  }
};

/// Immutable. A Planner makes one, cheaply enough for opening a dataset.
class Plan {
 public:
  /// The plan of one source and one result. `chain` is not empty, and runs first to last.
  Plan(std::span<const Filter> chain, const Encoding& source, Size raster);

  [[nodiscard]] Size raster() const { return raster_; }
  [[nodiscard]] const std::vector<Plane>& planes() const { return planes_; }
  /// Each comes after those that make its input. No step reads a plane of one that makes a result.
  [[nodiscard]] const std::vector<Step>& steps() const { return steps_; }
  [[nodiscard]] const std::vector<PlaneId>& sources() const { return sources_; }
  [[nodiscard]] const std::vector<PlaneId>& results() const { return results_; }
  [[nodiscard]] const Plane& source(size_t index = 0) const { return planes_[sources_[index]]; }
  [[nodiscard]] const Plane& result(size_t index = 0) const { return planes_[results_[index]]; }

  /// The farthest that any result reaches from its cell, on each side. Where that varies by row, it
  /// is for the middle one.
  [[nodiscard]] Size halo() const { return halo_; }

  /// The cells of each plane that the results in `rect` need. They lie within the raster, but under
  /// `edge=wrap` x may run past either side, and stands for x modulo the raster's width.
  [[nodiscard]] std::vector<Rect> extents(const Rect& rect) const;

  /// The bounds of those, over the sources.
  [[nodiscard]] Rect source_rect(const Rect& rect) const;

  /// The cells that a pass reads to make those in `rect`.
  [[nodiscard]] Rect reach(const Pass& pass, const Rect& rect) const;

  /// What it takes to make some of the results, by index. Their bits are the same as in this plan.
  [[nodiscard]] Plan only(std::span<const int> results) const;

 private:
  friend class Planner;

  Plan(Size raster, std::vector<Plane> planes, std::vector<Step> steps,
       std::vector<PlaneId> results);

  Size raster_;
  std::vector<Plane> planes_;
  std::vector<Step> steps_;
  std::vector<PlaneId> sources_;
  std::vector<PlaneId> results_;
  Size halo_;
};

}  // namespace gpufilter
