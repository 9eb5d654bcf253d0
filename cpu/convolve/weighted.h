// Measure::sums with a kernel's weights, for two rows of windows at a time.
//
// Every window is first taken as whole. A missing cell shows as NaN in its sum, and it then gets
// the sum that allows for them. So a window's arithmetic depends on its own cells alone.
#pragma once

#include <array>
#include <cstddef>

#include "cpu/convolve/tap_pairs.h"
#include "cpu/convolve/taps.h"

namespace gpufilter::cpu {

/// A row of the raster that will soon be read or written, from the first window's column.
struct Upcoming {
  const std::byte* cells = nullptr;
  int bytes_each = 0;
};

template <class Real>
struct RowPair {
  WindowRows<Real> windows;  ///< from the upper ones' top
  int count = 0;
  std::array<Rises<Real>, 2> found;
  /// They are fetched meanwhile, or small windows would spend a third of their time waiting.
  std::array<Upcoming, 4> upcoming;
};

/// Finds the weighted sum of each window's rises, in Taps::unit. Where a missing cell counts as the
/// centre, `rises` gets the sum of the stored values instead, or NaN for no result, and is all that
/// counts. Returns true only if it could serve every window.
template <class Real>
[[nodiscard]] bool weighted_rises(const Taps<Real>& taps, TapPairs<Real>& pairs,
                                  const RowPair<Real>& rows);

}  // namespace gpufilter::cpu
