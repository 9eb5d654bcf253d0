// What the terrain filters' references share: ground offsets, and the rounding that they allow.
#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/raster/ground.h"
#include "tests/reference/accuracy.h"
#include "tests/reference/interval.h"

namespace gpufilter::reference {

inline constexpr Real kDegree = std::numbers::pi_v<Real> / 180;

// The promised accuracy.
inline constexpr Real kAngleAccuracy = 0.01;  ///< in degrees
inline constexpr Real kUnitAccuracy = 2e-6;   ///< of `vrm` and `sky_view`

/// Whether heights lie too far apart for anything to be promised.
inline bool overflows(Real least, Real most) {
  return !(most - least <= std::numeric_limits<float>::max());
}

/// How far rounding may move each of some stored heights: their differences may be floats, and
/// they themselves doubles. Equal heights stay equal.
inline Real height_error(Real least, Real most) {
  if (least == most) return 0;
  return kFloatRounding * (most - least) + 0x1p-51 * std::max(std::abs(least), std::abs(most));
}

inline Interval height_above(Real stored, Real other) {
  return Interval::around(stored - other,
                          height_error(std::min(stored, other), std::max(stored, other)));
}

struct GroundOffset {
  Real east = 0;
  Real north = 0;

  GroundOffset(const Steps& steps, int dx, int dy)
      : east(Real{steps.column_east} * dx + Real{steps.row_east} * dy),
        north(Real{steps.column_north} * dx + Real{steps.row_north} * dy) {}

  [[nodiscard]] Real length() const { return std::sqrt(east * east + north * north); }
};

}  // namespace gpufilter::reference
