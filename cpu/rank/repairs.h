// Finds the parts of a patch that have to slide after a network has filled it all.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "cpu/cells/patch.h"

namespace gpufilter::cpu {

class Repairs {
 public:
  Repairs(const Pass& pass, Size largest, const Worker& worker);

  struct Found {
    /// Rectangles, which may overlap, that cover each result whose window misses a cell, unless the
    /// nodata policy decides it. They last until the next search. None if this one gave up.
    std::optional<std::span<const Rect>> rects;
    /// What sliding over them costs, as a share of sliding over the patch. 1 without them.
    double share = 1;
    /// Whether the search met voids, and mostly narrow ones. Sliding is quick within wide ones.
    bool scattered = false;
  };

  /// Gives up if the share would pass `most_share`.
  [[nodiscard]] Found find(const Patch& patch, double most_share);

 private:
  [[nodiscard]] int64_t cost_of(const Rect& rect) const;
  void add(const Rect& rect);
  void add_border(const Patch& patch);
  void add_voids(const Patch& patch, const Rect& row);

  const Pass& pass_;
  uint8_t* marks_;
  std::vector<Rect> rects_;
  int64_t cost_ = 0;
  int64_t void_cells_ = 0;
  int64_t void_runs_ = 0;
};

}  // namespace gpufilter::cpu
