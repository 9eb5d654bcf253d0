// Medians and percentiles of small windows that miss any number of cells.
//
// A network finds every rank that the percentile could have, and each window's count of valid cells
// picks among them. So its cost doesn't depend on where the voids are.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "cpu/cells/patch.h"
#include "cpu/rank/tiled_rank.h"
#include "cpu/reduce/slider.h"

namespace gpufilter::cpu {

class CountedRank {
 public:
  /// Whether the pass has voids to meet, and a window so small that this may be quicker than
  /// sliding.
  [[nodiscard]] static bool suits(const Pass& pass);

  CountedRank(const KernelJob& job, Size largest, const Worker& worker);

  /// The time for a rectangle of this size, as a share of sliding's.
  [[nodiscard]] double cost(Size size) const;

  /// Stores the results in `rect`, which is part of the patch. Under `nodata=holes` the window has
  /// to hold its centre.
  void fill(const Patch& patch, const Rect& rect);

 private:
  /// The keys between which a percentile lies, as `TiledRank::keys_of` gives them.
  struct Choice {
    const std::byte* low = nullptr;
    const std::byte* high = nullptr;
  };

  /// Left until first needed, as most KernelJobs have no scattered voids.
  void list_choices();

  template <class Key>
  void store(const Sink& sink, Span span, int tile_row, const int32_t* counts) const;

  const Pass& pass_;
  TiledRank tiled_;
  Slider<int32_t> counter_;
  std::vector<Choice> choices_;   ///< for each count of valid cells, and each window of a tile
  std::vector<double> percents_;  ///< for each count
};

}  // namespace gpufilter::cpu
