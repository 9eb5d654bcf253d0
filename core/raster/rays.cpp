#include "core/raster/rays.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace gpufilter {
namespace {

/// More than the rounding of a sine or a radius, so that opposite rays mirror each other, and a
/// cell on the rim is known to be.
constexpr double kRayRounding = 1e-9;

void add_fan_ray(double angle, const Window& window, std::vector<CellOffset>& cells) {
  // The radius of a window that was cut to its limit is that limit.
  const auto within = [](double radius, int bound) {
    return radius < bound + 0.5 ? radius : bound;
  };
  const double across = within(window.outer.x, window.radius_x());
  const double down = within(window.outer.y, window.radius_y());
  const double radius = std::max(across, down);
  const double right = across / radius * std::sin(angle);
  const double up = down / radius * std::cos(angle);
  const auto nearest = [](double offset, int bound) {
    return std::clamp(static_cast<int>(offset + std::copysign(0.5 + kRayRounding, offset)), -bound,
                      bound);
  };

  const double first = std::max(window.inner.x, window.inner.y);
  CellOffset last;
  for (int third = 0; first + third / 3.0 <= radius + kRayRounding; ++third) {
    const double along = first + third / 3.0;
    const CellOffset cell{nearest(along * right, window.radius_x()),
                          -nearest(along * up, window.radius_y())};
    if (cell != last) cells.push_back(last = cell);
  }
}

void add_compass_ray(double angle, const Window& window, bool strict,
                     std::vector<CellOffset>& cells) {
  const auto right = static_cast<int>(std::lround(std::sin(angle)));
  const auto up = static_cast<int>(std::lround(std::cos(angle)));
  for (int steps = 1;; ++steps) {
    const CellOffset cell{steps * right, -steps * up};
    const double share = std::hypot(cell.dx / window.outer.x, cell.dy / window.outer.y);
    if (share > 1 + (strict ? -kRayRounding : kRayRounding) ||
        std::abs(cell.dx) > window.radius_x() || std::abs(cell.dy) > window.radius_y()) {
      return;
    }
    if (steps > window.inner.y) cells.push_back(cell);
  }
}

}  // namespace

Rays trace_rays(RayRule rule, const Window& window) {
  Rays rays;
  for (int ray = 0; ray < rule.directions && rule.kind != RayRule::Kind::none; ++ray) {
    const double angle = 2 * std::numbers::pi * ray / rule.directions;
    if (rule.kind == RayRule::Kind::fan) {
      add_fan_ray(angle, window, rays.cells);
    } else {
      add_compass_ray(angle, window, rule.kind == RayRule::Kind::short_compass, rays.cells);
    }
    rays.ends.push_back(static_cast<int>(rays.cells.size()));
  }
  return rays;
}

}  // namespace gpufilter
