#include "tests/reference/surface.h"

#include "core/filters/result_encoding.h"
#include "tests/reference/heights.h"

namespace gpufilter::reference {
namespace {

Interval steepness_squared(const Derivatives& ground) {
  return squared(ground.p) + squared(ground.q);
}

/// Allows for the rounding of a formula's own steps.
Interval computed(const Interval& result) {
  return result.at_least(10 * kFloatRounding * std::abs(result.value));
}

}  // namespace

Expected Surface::slope(const Derivatives& ground) const {
  const Interval tangent = root(steepness_squared(ground));
  if (around_.measures("percent")) return Expected::within(computed(tangent * 100));
  const Interval angle = tangent.through([](Real x) { return std::atan(x) / kDegree; });
  return Expected::within(angle.at_least(kAngleAccuracy).clamped(0, 90));
}

Expected Surface::aspect(const Derivatives& ground) const {
  const Real length = std::hypot(ground.p.value, ground.q.value);
  const Real error = std::hypot(ground.p.error(), ground.q.error());
  if (length <= error) return {.undefined = error > 0};

  const Real angle = std::fmod(std::atan2(-ground.p.value, -ground.q.value) / kDegree + 360, 360);
  const Interval range =
      Interval::around(angle, std::asin(error / length) / kDegree).at_least(kAngleAccuracy);
  const bool wide = result_encoding(around_.filter(), around_.encoding()).type == DataType::float64;
  const Real last = neighbour(360, wide ? DataType::float64 : DataType::float32, -1);
  Expected result = Expected::within(range.clamped(0, last));
  if (range.low < 0) result.others.push_back((range + Interval{360}).clamped(0, last));
  if (range.high > last) result.others.push_back((range - Interval{360}).clamped(0, last));
  return result;
}

Expected Surface::hillshade(const Derivatives& ground) const {
  const Real azimuth = around_.number("azimuth") * kDegree;
  const Real altitude = around_.number("altitude") * kDegree;
  const Interval towards_sun = ground.p * std::sin(azimuth) + ground.q * std::cos(azimuth);
  const Interval light = (Interval{std::sin(altitude)} - towards_sun * std::cos(altitude)) /
                         root(Interval{1} + steepness_squared(ground));
  return Expected::within(Interval{1} + light.at_least(10 * kFloatRounding).clamped(0, 1) * 254);
}

Expected Surface::curvature(const Derivatives& ground, const Derivatives& per_cell) const {
  const auto& [state, p, q, r, s, t] = ground;
  const Interval g = steepness_squared(ground);
  const Interval w = root(Interval{1} + g);
  const Interval x = (p / root(g)).clamped(-1, 1);
  const Interval y = (q / root(g)).clamped(-1, 1);
  const Interval along = r * squared(x) + s * x * y * 2 + t * squared(y);
  const Interval across = r * squared(y) - s * x * y * 2 + t * squared(x);

  Interval sloping = -(r + t + across * g) / (w * w * w * 2);
  if (around_.measures("profile")) sloping = -along / (w * w * w);
  if (around_.measures("plan")) sloping = -across / root(g);
  if (around_.measures("tangential")) sloping = -across / w;
  const Interval level = around_.measures("mean") ? (r + t) * -0.5 : Interval{0};

  // A gradient under about 1e-5 of the bend counts as none. Near that, either result is right.
  const Interval tilt = magnitude(per_cell.p) + magnitude(per_cell.q);
  const Interval bend = magnitude(per_cell.r) + magnitude(per_cell.s) + magnitude(per_cell.t);
  if (tilt.high <= 0.8e-5 * bend.low) return Expected::within(computed(level));
  Expected result = Expected::within(computed(sloping));
  if (tilt.low <= 1.25e-5 * bend.high) result.others.push_back(computed(level));
  return result;
}

Expected Surface::at(Place centre) {
  if (!around_.gather(centre, cells_)) return {};
  const Window& window = around_.filter_at(centre.y).window;
  Fit::Kind kind = window.width == 3 && window.height == 3 ? Fit::Kind::horn : Fit::Kind::plane;
  if (around_.is("curvature")) kind = Fit::Kind::quadratic;
  const Derivatives per_cell = fit_.through(cells_, kind);
  if (per_cell.state != Derivatives::State::fixed) {
    return {.undefined = per_cell.state == Derivatives::State::overflowed};
  }

  const Derivatives ground = per_cell.on_ground(around_.steps_at(centre.y), around_.rise());
  if (around_.is("slope")) return slope(ground);
  if (around_.is("aspect")) return aspect(ground);
  if (around_.is("hillshade")) return hillshade(ground);
  return curvature(ground, per_cell);
}

}  // namespace gpufilter::reference
