#include "tests/reference/normals.h"

#include "tests/reference/heights.h"

namespace gpufilter::reference {
namespace {

using Vector = std::array<Real, 3>;

Real chord(const Vector& a, const Vector& b) {
  Real squares = 0;
  for (size_t i = 0; i < a.size(); ++i) squares += (a[i] - b[i]) * (a[i] - b[i]);
  return std::sqrt(squares);
}

struct Weighted {
  Interval weight;
  Interval value;
};

/// `otherwise` is the result where the weights add up to 0.
Interval mean_of(const std::vector<Weighted>& terms, const Interval& otherwise) {
  if (terms.empty()) return otherwise;
  Interval weights;
  Real sum = 0;
  Interval extent = terms[0].value;
  for (const auto& [weight, value] : terms) {
    weights = weights + weight;
    sum += weight.value * value.value;
    extent = extent.joined(value);
  }
  const Real mean = weights.value > 0 ? sum / weights.value : otherwise.value;
  if (weights.low == 0) return Interval{mean}.joined(extent).joined(otherwise);
  Real error = 0;
  for (const auto& [weight, value] : terms) {
    error += weight.error() * std::abs(value.value - mean) + weight.high * value.error();
  }
  return Interval::around(mean, error / weights.low).clamped(extent.low, extent.high);
}

}  // namespace

Normals::Facet Normals::facet_of(const Derivatives& gradient) const {
  const Interval p = gradient.p * around_.number("z_factor");
  const Interval q = gradient.q * around_.number("z_factor");
  const Interval length = root(Interval{1} + squared(p) + squared(q));
  return {.valid = true,
          .state = gradient.state,
          .p = gradient.p,
          .q = gradient.q,
          .normal = {-p.value / length.value, -q.value / length.value, 1 / length.value},
          .turn = std::min<Real>(std::hypot(p.error(), q.error()) / length.low, 2)};
}

Interval Normals::likeness(const Facet& one, const Facet& other) const {
  const Interval apart = Interval::around(chord(one.normal, other.normal), one.turn + other.turn);
  const Interval excess =
      Interval::around(1 - least_cosine_, kFloatRounding / 4) - squared(apart) * 0.5;
  return squared(excess.clamped(0, 2));
}

const Normals::Facet& Normals::facet(Place place) {
  return facets_.at(place, [&] {
    if (std::isnan(around_.stored(place))) return Facet{};
    cells_.clear();
    around_.for_each_in(Window{}, place, [&](Place other, int dx, int dy) {
      const Real stored = around_.stored(other);
      if (!std::isnan(stored)) cells_.push_back({stored, dx, dy});
    });
    return facet_of(fit_.through(cells_, Fit::Kind::horn)
                        .on_ground(around_.steps_at(place.y), around_.encoding().scale));
  });
}

Expected Normals::ruggedness(Place centre) {
  if (around_.stays_invalid(centre)) return {};
  std::vector<const Facet*> facets;
  bool complete = facet(centre).state != Derivatives::State::singular;
  bool overflowed = false;
  around_.for_each_in(around_.filter_at(centre.y).window, centre, [&](Place place, int, int) {
    const Facet& one = facet(place);
    const bool valid = one.valid && one.state != Derivatives::State::singular;
    if (valid) facets.push_back(&one);
    complete = complete && valid;
    overflowed = overflowed || one.overflowed();
  });
  if (overflowed) return {.undefined = true};
  if (facets.empty() || (!complete && around_.propagates())) return {};

  const auto count = static_cast<Real>(facets.size());
  Vector mean{};
  for (const Facet* one : facets) {
    for (size_t i = 0; i < mean.size(); ++i) mean[i] += one->normal[i] / count;
  }
  const Real length = chord(mean, {});
  // Turning a normal matters only as far as it points away from the rest.
  const Vector direction{mean[0] / length, mean[1] / length, mean[2] / length};
  Real error = 0;
  for (const Facet* one : facets) error += one->turn * (chord(one->normal, direction) + one->turn);
  return Expected::within(
      Interval::around(1 - length, error / count).at_least(kUnitAccuracy).clamped(0, 1));
}

const Normals::Facet& Normals::smoothed_facet(Place place) {
  return smoothed_facets_.at(place, [&] {
    const Facet& own = facet(place);
    if (!own.valid) return own;
    bool overflowed = own.overflowed();
    std::vector<Weighted> east;
    std::vector<Weighted> north;
    around_.for_each_in(around_.filter_at(place.y).window, place, [&](Place beside, int, int) {
      const Facet& other = facet(beside);
      if (!other.valid) return;
      overflowed = overflowed || other.overflowed();
      const Interval weight = likeness(own, other);
      if (weight.high == 0) return;
      east.push_back({weight, other.p});
      north.push_back({weight, other.q});
    });
    if (overflowed) return facet_of({Derivatives::State::overflowed});
    return facet_of({.p = mean_of(east, own.p), .q = mean_of(north, own.q)});
  });
}

Interval Normals::change(Place place, int iterations) {
  if (iterations == 0) return {0};
  return changes_[iterations].at(place, [&]() -> Interval {
    const Facet& own = smoothed_facet(place);
    const Steps steps = around_.steps_at(place.y);
    bool overflowed = own.overflowed();
    std::vector<Weighted> guesses;
    around_.for_each_in(Window{}, place, [&](Place beside, int dx, int dy) {
      const Facet& other = smoothed_facet(beside);
      if (!other.valid || (dx == 0 && dy == 0)) return;
      const Interval before = change(beside, iterations - 1);
      overflowed = overflowed || other.overflowed() || std::isnan(before.value);
      const Interval weight = likeness(own, other);
      if (overflowed || weight.high == 0) return;
      const GroundOffset step(steps, -dx, -dy);
      const Interval above =
          height_above(around_.stored(beside), around_.stored(place)) * around_.encoding().scale;
      guesses.push_back({weight, above + before + other.p * step.east + other.q * step.north});
    });
    if (overflowed) return {kNan};

    const Interval mean = mean_of(guesses, {0});
    const Real most = around_.number("max_change");
    if (magnitude(mean).low > most) return {0};
    if (magnitude(mean).high <= most) return mean;
    const Interval either = mean.clamped(-most, most).joined({0});
    return {std::abs(mean.value) > most ? 0 : mean.value, either.low, either.high};
  });
}

Expected Normals::smoothed_height(Place centre) {
  if (around_.stays_invalid(centre)) return {};
  if (around_.propagates() && !around_.gather(centre, cells_)) return {};
  least_cosine_ = std::cos(around_.number("angle") * kDegree);
  const Interval moved = change(centre, static_cast<int>(around_.number("iterations")));
  const Encoding& source = around_.encoding();
  const Real scaled = around_.stored(centre) * source.scale;
  if (std::isnan(moved.value) || std::isinf(scaled)) return {.undefined = true};
  const Real rounding =
      4 * around_.level_rounding(source.scaled()) * (std::abs(scaled) + std::abs(source.offset));
  return Expected::within(Interval::around(scaled + source.offset, rounding) + moved);
}

}  // namespace gpufilter::reference
