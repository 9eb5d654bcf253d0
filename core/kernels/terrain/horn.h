// The gradient of a 3 by 3 window whose cells weigh 1 2 1, 2 4 2 and 1 2 1.
#pragma once

#include "core/kernels/terrain/least_squares.h"

namespace gpufilter {

/// Horn's gradient of a 3 by 3 window whose cell `at(dx, dy)` gives. NaN if it misses one.
template <class Real, class At>
GPUFILTER_HD Derivatives<Real, 1> whole_horn(const At& at) {
  const Real falling = at(1, 1) - at(-1, -1);
  const Real rising = at(1, -1) - at(-1, 1);
  const Real across = at(1, 0) - at(-1, 0);
  const Real down = at(0, 1) - at(0, -1);
  // Each misses two of the cells, and 0 times those carries their NaN.
  return {(falling + rising + 2 * across) / 8 + 0 * down,
          (falling - rising + 2 * down) / 8 + 0 * across};
}

/// A bit for each cell that a 3 by 3 window holds, row by row.
inline unsigned horn_members(const Window& window) {
  unsigned members = 0;
  for (int i = 0; i < 9; ++i) members |= window.holds(i % 3 - 1, i / 3 - 1) ? 1U << i : 0;
  return members;
}
inline constexpr unsigned kAllHornMembers = 0x1ff;

/// The same gradient from any of the cells.
template <class Real, class At>
GPUFILTER_HD Derivatives<Real, 1> partial_horn(unsigned members, const At& at) {
  PowerSums<Real, 1, true> sums{};
  unrolled<9>([&](int i) {
    const int dx = i % 3 - 1;
    const int dy = i / 3 - 1;
    sums.add_cell((members >> i & 1U) != 0 ? at(dx, dy) : kMissing<Real>, static_cast<Real>(dx),
                  static_cast<Real>(dy), static_cast<Real>((2 - dx * dx) * (2 - dy * dy)));
  });
  return solve<Real>(sums, 0);
}

}  // namespace gpufilter
