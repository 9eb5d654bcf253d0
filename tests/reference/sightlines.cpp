#include "tests/reference/sightlines.h"

#include <array>
#include <set>
#include <utility>

#include "tests/reference/heights.h"

namespace gpufilter::reference {
namespace {

constexpr Real kSampleTie = 1e-9;

int nearest_cell(Real offset) {
  return static_cast<int>(std::round(offset + std::copysign(kSampleTie, offset)));
}

/// By the numbers of lower and of higher directions.
Real landform_of(int lower, int higher) {
  constexpr std::array<std::array<int, 9>, 9> kClasses{{{1, 1, 1, 8, 8, 9, 9, 9, 10},
                                                        {1, 1, 8, 8, 8, 9, 9, 9},
                                                        {1, 4, 6, 6, 7, 7, 9},
                                                        {4, 4, 6, 6, 6, 7},
                                                        {4, 4, 5, 6, 6},
                                                        {3, 3, 5, 5},
                                                        {3, 3, 3},
                                                        {3, 3},
                                                        {2}}};
  return kClasses.at(lower).at(higher);
}

}  // namespace

void Sightlines::lay_fan(const Window& window) {
  const auto cut = [](double radius, int bound) -> Real {
    return std::round(radius) > bound ? bound : radius;
  };
  const Real across = cut(window.outer.x, window.radius_x());
  const Real down = cut(window.outer.y, window.radius_y());
  const Real radius = std::max(across, down);
  const Real first = std::max(window.inner.x, window.inner.y);
  rays_.assign(static_cast<size_t>(around_.number("directions")), {});
  for (size_t k = 0; k < rays_.size(); ++k) {
    const Real angle = 360 * kDegree * k / rays_.size();
    const Real right = across / radius * std::sin(angle);
    const Real up = down / radius * std::cos(angle);
    Sight last;
    for (int third = 0; first + third / 3.0L <= radius + kSampleTie; ++third) {
      const Real rho = first + third / 3.0L;
      const Sight next{nearest_cell(rho * right), -nearest_cell(rho * up)};
      if (next.dx != last.dx || next.dy != last.dy) rays_[k].push_back(next);
      last = next;
    }
  }
}

void Sightlines::lay_compass(const Window& window) {
  const bool strict = around_.is("geomorphons");
  rays_.clear();
  for (const auto& [right, down] :
       {std::pair{0, -1}, {1, -1}, {1, 0}, {1, 1}, {0, 1}, {-1, 1}, {-1, 0}, {-1, -1}}) {
    Ray& ray = rays_.emplace_back();
    for (int step = 1;; ++step) {
      const int dx = step * right;
      const int dy = step * down;
      const Real beyond = std::hypot(dx / Real{window.outer.x}, dy / Real{window.outer.y}) - 1;
      if (std::abs(dx) > window.radius_x() || std::abs(dy) > window.radius_y()) break;
      if (std::abs(beyond) < 1e-9 ? strict : beyond > 0) break;
      if (step > window.inner.y) ray.push_back({dx, dy});
    }
  }
}

void Sightlines::lay_rays(int64_t row) {
  if (row_ == row || (row_ && !around_.filter().ground.varies())) return;
  row_ = row;
  const Window& window = around_.filter_at(row).window;
  if (around_.is("sky_view") || around_.is("openness")) {
    lay_fan(window);
  } else {
    lay_compass(window);
  }
  const Steps steps = around_.steps_at(row);
  for (Ray& ray : rays_) {
    for (Sight& cell : ray) cell.distance = GroundOffset(steps, cell.dx, cell.dy).length();
  }
}

Sightlines::Elevations Sightlines::elevations(const Ray& ray, Real centre) const {
  const Real rise = around_.rise();
  Interval upper{-kInfinity};
  Interval depth{-kInfinity};
  for (const Sight& cell : ray) {
    const Interval tangent = height_above(cell.stored, centre) * (rise / cell.distance);
    upper = larger(upper, tangent);
    depth = larger(depth, -tangent);
  }
  return {upper, -depth};
}

Expected Sightlines::horizons(Real centre) const {
  const bool sky = around_.is("sky_view");
  const bool inverted = !sky && around_.measures("negative");
  const auto hidden = [&](Real tangent) {
    if (!sky) return std::atan(tangent) / kDegree;
    return tangent > 0 ? tangent / std::sqrt(1 + tangent * tangent) : 0;
  };
  Interval sum;
  Real count = 0;
  for (const Ray& ray : seen_) {
    if (ray.empty()) continue;
    const auto [upper, lower] = elevations(ray, centre);
    sum = sum + (inverted ? -lower : upper).through(hidden);
    ++count;
  }
  if (count == 0) return {};
  const Interval open = Interval{sky ? 1.0 : 90.0} - sum * (1 / count);
  return Expected::within(open.at_least(sky ? kUnitAccuracy : kAngleAccuracy));
}

Expected Sightlines::landform(Real centre) const {
  // Angles tie within 1e-6. Exact ties must be level; others about that near may go either way.
  constexpr Real kNearTie = 2e-6;
  constexpr Real kExactTie = 1e-9;
  const Real flat = std::tan(std::min<Real>(around_.number("flat"), 90 - 1e-15L) * kDegree);

  using Counts = std::pair<int, int>;  // of lower and higher directions
  std::set<Counts> possible{{0, 0}};
  for (const Ray& ray : seen_) {
    if (ray.empty()) continue;
    const auto [upper, lower] = elevations(ray, centre);
    const Interval steepest = larger(magnitude(upper), magnitude(lower));
    const Interval balance = upper + lower;
    const bool precise = steepest.error() <= 2 * kFloatRounding * steepest.value;
    const bool ties = precise && (std::abs(balance.value) <= kExactTie * steepest.value ||
                                  steepest.value <= flat * (1 + kExactTie));
    if (ties || steepest.high <= flat) continue;

    const bool may_be_level =
        magnitude(balance).low <= kNearTie * steepest.high || steepest.low <= flat * (1 + kNearTie);
    std::set<Counts> next = may_be_level ? possible : std::set<Counts>{};
    for (const auto& [lowers, highers] : possible) {
      if (balance.low < 0) next.emplace(lowers + 1, highers);
      if (balance.high > 0) next.emplace(lowers, highers + 1);
    }
    possible = std::move(next);
  }

  Expected result{landform_of(possible.begin()->first, possible.begin()->second)};
  for (const auto& [lowers, highers] : possible) {
    const Real other = landform_of(lowers, highers);
    if (other != result.value) result.others.push_back({other});
  }
  return result;
}

Expected Sightlines::filling() const {
  if (std::ranges::any_of(seen_, &Ray::empty)) return {};
  const Real origin = seen_[0][0].stored;
  Interval extent{origin};
  Real sum = 0;
  Real weights = 0;
  for (int k = 0; k < 4; ++k) {
    const Sight& one = seen_[k][0];
    const Sight& other = seen_[k + 4][0];
    const Real between =
        ((one.stored - origin) * other.distance + (other.stored - origin) * one.distance) /
        (one.distance + other.distance);
    sum += between / (one.distance * other.distance);
    weights += 1 / (one.distance * other.distance);
    extent = extent.joined({one.stored}).joined({other.stored});
  }
  if (overflows(extent.low, extent.high)) return {.undefined = true};
  const Real error =
      height_error(extent.low, extent.high) + around_.level_rounding(false) * std::abs(origin);
  return Expected::near(origin + sum / weights, error);
}

Expected Sightlines::at(Place centre) {
  if (around_.stays_invalid(centre)) return {};
  lay_rays(centre.y);
  const bool fills = around_.is("fill_voids");
  const Real own = around_.stored(centre);
  bool overflowed = false;
  seen_.resize(rays_.size());
  for (size_t k = 0; k < rays_.size(); ++k) {
    seen_[k].clear();
    for (Sight cell : rays_[k]) {
      const auto place = around_.beside(centre, cell.dx, cell.dy);
      if (!place) continue;
      cell.stored = around_.stored(*place);
      if (std::isnan(cell.stored)) {
        if (around_.propagates()) return {};
        continue;
      }
      seen_[k].push_back(cell);
      if (fills) break;
      overflowed = overflowed || overflows(std::min(own, cell.stored), std::max(own, cell.stored));
    }
  }
  if (fills) return filling();
  if (overflowed || std::isinf(own)) return {.undefined = true};
  return around_.is("geomorphons") ? landform(own) : horizons(own);
}

}  // namespace gpufilter::reference
