// Angles in degrees. A call to the library's arc tangent would keep a loop from vectorising.
#pragma once

#include <cmath>
#include <numbers>

#include "core/system/portable.h"

namespace gpufilter {

inline constexpr double kRadiansPerDegree = std::numbers::pi / 180;

/// The angle, from 0 to 90, of a line that rises so much over that run. Neither is negative. It is
/// NaN if both are 0.
template <class Real>
GPUFILTER_HD Real degrees_of(Real rise, Real run) {
  const bool shallow = rise < run;
  const Real less = shallow ? rise : run;
  const Real more = shallow ? run : rise;
  // Measured from the nearer of 0° and 45°, the tangent is small enough for Gregory's series.
  const bool diagonal = less > static_cast<Real>(std::numbers::sqrt2 - 1) * more;
  const Real tangent = (diagonal ? less - more : less) / (diagonal ? less + more : more);
  constexpr int kTerms = sizeof(Real) == sizeof(float) ? 8 : 16;
  Real series = 0;
  unrolled<kTerms>([&](auto done) {
    constexpr auto kTerm = static_cast<Real>(1 / kRadiansPerDegree / (2 * (kTerms - done) - 1));
    series = kTerm - tangent * tangent * series;
  });
  const Real angle = tangent * series + (diagonal ? 45 : 0);
  return shallow ? angle : 90 - angle;
}

/// From -90 to 90.
template <class Real>
GPUFILTER_HD Real degrees_of_tangent(Real tangent) {
  return std::copysign(degrees_of<Real>(std::abs(tangent), 1), tangent);
}

}  // namespace gpufilter
