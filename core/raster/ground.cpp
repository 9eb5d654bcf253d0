#include "core/raster/ground.h"

#include <algorithm>
#include <numbers>

namespace gpufilter {

double Ground::latitude(int64_t row) const {
  constexpr double kPole = std::numbers::pi / 2;
  return std::clamp(top + (static_cast<double>(row) + 0.5) * steps.row_north, -kPole, kPole);
}

int64_t Ground::row_nearest_equator() const {
  if (!varies()) return 0;
  return static_cast<int64_t>(
      std::clamp(std::floor(-top / steps.row_north), 0.0, static_cast<double>(rows - 1)));
}

Steps Ground::at_latitude(double latitude) const {
  if (!varies()) return steps;
  // A row on the pole itself keeps some width, since gradients divide by it.
  constexpr double kLeastCosine = 1e-7;
  const double sine = std::sin(latitude);
  const double squeeze = 1 - eccentricity_squared * sine * sine;
  const double prime_vertical = semi_major / std::sqrt(squeeze);
  const double meridional = prime_vertical * (1 - eccentricity_squared) / squeeze;
  const double parallel = prime_vertical * std::max(std::cos(latitude), kLeastCosine);
  return {parallel * steps.column_east, 0, 0, meridional * steps.row_north};
}

Ground Ground::coarser(double factor_x, double factor_y) const {
  Ground scaled = *this;
  scaled.steps = {steps.column_east * factor_x, steps.column_north * factor_x,
                  steps.row_east * factor_y, steps.row_north * factor_y};
  scaled.rows = std::max<int64_t>(std::llround(static_cast<double>(rows) / factor_y), 1);
  return scaled;
}

}  // namespace gpufilter
