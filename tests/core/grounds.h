// Grounds for tests.
#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>

#include "core/raster/ground.h"

namespace gpufilter::test {

inline constexpr double kRadiansInDegree = std::numbers::pi / 180;
inline constexpr double kFoot = 0.3048;

/// On WGS 84, in degrees. A positive `down` puts south up.
[[nodiscard]] inline Ground geographic(double top, double across, double down, int64_t rows) {
  return {.kind = Ground::Kind::geographic,
          .steps = {across * kRadiansInDegree, 0, 0, down * kRadiansInDegree},
          .top = top * kRadiansInDegree,
          .rows = rows,
          .semi_major = 6378137,
          .eccentricity_squared = 6.69437999014e-3};
}

/// A projected ground, turned anticlockwise.
[[nodiscard]] inline Ground rotated(CellSize cell, double degrees) {
  const double cosine = std::cos(degrees * kRadiansInDegree);
  const double sine = std::sin(degrees * kRadiansInDegree);
  return {Ground::Kind::projected,
          {cell.x * cosine, cell.x * sine, cell.y * sine, -cell.y * cosine}};
}

[[nodiscard]] inline Ground with_heights_in_feet(Ground ground) {
  ground.metres_per_height = kFoot;
  return ground;
}

}  // namespace gpufilter::test
