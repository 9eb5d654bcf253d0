// The taps of two windows, one above the other, which share most of their cells.
#pragma once

#include <array>
#include <vector>

#include "cpu/convolve/taps.h"

namespace gpufilter::cpu {

/// The two windows add up their cells in different orders. For bits not to depend on the tile, the
/// upper one must lie on an even row of the raster.
template <class Real>
struct TapPairs {
  /// A tap of each window. Rows count from the upper one's top.
  struct Pair {
    std::array<Tap<Real>, 2> taps;
    std::array<const Real*, 2> cells{};  ///< where they lie in the first two windows
  };

  explicit TapPairs(const Taps<Real>& taps);

  /// Sets all `cells`.
  void find_cells(WindowRows<Real> windows);

  Pair origins;              ///< near the centres, and the same cell if the windows share any
  std::vector<Pair> shared;  ///< both taps are the same cell
  std::vector<Pair> apart;
};

}  // namespace gpufilter::cpu
