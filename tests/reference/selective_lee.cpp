// These filters may work in floats whatever the type, so a choice within a float's rounding may go
// either way.
#include "tests/reference/selective_lee.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <set>

#include "tests/reference/accuracy.h"
#include "tests/reference/intensities.h"

namespace gpufilter::reference {
namespace {

constexpr Real kLeeAccuracy = 4e-6;  ///< relative to the result
/// Of a mean or a standard deviation, relative to the largest cell.
constexpr Real kMomentRounding = kFloatRounding / 2;

template <class Keep>
Intensities cells_where(const Intensities& cells, const Keep& keep) {
  Intensities kept;
  std::ranges::copy_if(cells, std::back_inserter(kept), keep);
  return kept;
}

bool holds_infinity(const Intensities& cells) {
  return std::ranges::any_of(
      cells, [](const Intensity& cell) { return std::isinf(cell.value) || std::isinf(cell.size); });
}

struct RoundedMoments {
  Interval mean;
  Interval variance;

  explicit RoundedMoments(const Intensities& cells) {
    const Brightness exact = brightness_of(cells);
    // Rounding piles up in sums of more than 7 by 7 cells.
    const Real error = kMomentRounding * exact.size * std::max(1.0, std::sqrt(cells.size()) / 7);
    mean = Interval::around(exact.mean, error);
    variance = squared(Interval::around(std::sqrt(exact.variance), error));
  }
};

Interval mmse(const Intensities& cells, const Intensity& centre, const Interval& noise) {
  const Interval c = Interval::around(centre.value, kMomentRounding * centre.size);
  if (cells.empty()) return c;
  const auto weight = [](Real m2, Real s2, Real nu) -> Real {
    return std::isinf(nu) || s2 <= m2 * nu ? 0 : (s2 - m2 * nu) / ((1 + nu) * s2);
  };
  const auto [m, s2] = RoundedMoments(cells);
  const Interval m2 = squared(m);
  const Interval b{weight(m2.value, s2.value, noise.value), weight(m2.high, s2.low, noise.high),
                   weight(m2.low, s2.high, noise.low)};
  return m + b * (c - m);
}

/// The 3 by 3 block that lies `right` and `down` blocks from the middle one.
Intensities block_of(const Intensities& cells, int right, int down) {
  return cells_where(cells, [&](const Intensity& cell) {
    return std::abs(cell.dx - 2 * right) <= 1 && std::abs(cell.dy - 2 * down) <= 1;
  });
}

Interval noise_of_blocks(const Intensities& cells) {
  std::vector<Interval> ratios;
  for (int block = 0; block < 9; ++block) {
    const Intensities members = block_of(cells, block % 3 - 1, block / 3 - 1);
    if (members.size() < 9) continue;
    const auto [m, s2] = RoundedMoments(members);
    if (m.high <= 0) {
      ratios.emplace_back();
    } else if (m.low <= 0) {
      ratios.push_back({m.value > 0 ? s2.value / (m.value * m.value) : 0, 0, kInfinity});
    } else {
      ratios.push_back(s2 / squared(m));
    }
  }
  const size_t taken = std::min<size_t>(ratios.size(), 5);
  const auto mean_of_least = [&](Real Interval::* end) {
    std::ranges::sort(ratios, {}, end);
    Real mean = 0;
    for (size_t i = 0; i < taken; ++i) mean += ratios[i].*end / static_cast<Real>(taken);
    return mean;
  };
  return {mean_of_least(&Interval::value), mean_of_least(&Interval::low),
          mean_of_least(&Interval::high)};
}

/// The first is the result, and the others are as right.
Expected any_of_these(const std::vector<Interval>& results) {
  Expected expected = Expected::within(results.front());
  expected.others.assign(results.begin() + 1, results.end());
  return expected.each(
      [](const Interval& range) { return range.at_least(kLeeAccuracy * std::abs(range.value)); });
}

/// The bound itself first, then one for each other way in which rounding may part the cells.
std::vector<Real> possible_bounds(const Intensities& cells, const Interval& bound) {
  std::set<Real> doubtful;
  for (const Intensity& cell : cells) {
    const Interval gap = bound - Interval::around(cell.value, kMomentRounding * cell.size);
    if (!gap.holds(0) || gap.low == gap.high) continue;
    doubtful.insert(
        {std::nextafter(cell.value, -kInfinity), std::nextafter(cell.value, kInfinity)});
  }
  std::vector<Real> bounds{bound.value};
  bounds.insert(bounds.end(), doubtful.begin(), doubtful.end());
  return bounds;
}

}  // namespace

Expected refined_lee_at(const Surroundings& band, Place centre) {
  const Intensities cells = intensities_in(band, {.width = 7, .height = 7}, centre);
  if (holds_infinity(cells)) return {.undefined = true};
  const Intensity c = intensity_at(band, centre);
  const Interval noise = noise_of_blocks(cells);
  if (cells.size() < 49) return any_of_these({mmse(cells, c, noise)});

  std::array<Interval, 9> means;
  for (int block = 0; block < 9; ++block) {
    means.at(block) = RoundedMoments(block_of(cells, block % 3 - 1, block / 3 - 1)).mean;
  }
  const auto mean_at = [&](int right, int down) { return means.at(3 * down + right + 4); };
  // W, NE, N and NW, each with the block opposite.
  constexpr std::array<std::pair<int, int>, 4> kFirsts{{{-1, 0}, {1, -1}, {0, -1}, {-1, -1}}};
  Interval steepest;
  for (const auto& [x, y] : kFirsts) {
    steepest = larger(steepest, magnitude(mean_at(x, y) - mean_at(-x, -y)));
  }
  std::vector<Interval> results;
  for (const auto& [x, y] : kFirsts) {
    if (magnitude(mean_at(x, y) - mean_at(-x, -y)).high < steepest.low) continue;
    for (const int side : {-1, 1}) {
      const Interval this_side = magnitude(mean_at(side * x, side * y) - mean_at(0, 0));
      const Interval other_side = magnitude(mean_at(-side * x, -side * y) - mean_at(0, 0));
      if (this_side.low > other_side.high) continue;
      const Intensities half = cells_where(
          cells, [&](const Intensity& cell) { return side * (x * cell.dx + y * cell.dy) >= 0; });
      results.push_back(mmse(half, c, noise));
    }
  }
  return any_of_these(results);
}

bool is_kept_bright(const Surroundings& band, Place centre, Real doubt) {
  const std::optional<double> bright = band.given("bright");
  if (!bright) return false;
  const auto above = [&](Place place) {
    const Real stored = band.stored(place);
    const Real value = unscaled_value(stored, band.encoding());
    if (value == *bright && !band.encoding().scaled()) return false;
    return value + doubt * magnitude_of(stored, band.encoding()) > *bright;
  };
  const auto count_around = [&](Place middle, const auto& counts) {
    int count = 0;
    band.for_each_in({.width = 3, .height = 3}, middle,
                     [&](Place place, int, int) { count += counts(place) ? 1 : 0; });
    return count;
  };
  const auto is_target = [&](Place place) {
    return above(place) && count_around(place, above) >= 6;
  };
  return above(centre) && count_around(centre, is_target) > 0;
}

Expected lee_sigma_at(const Surroundings& band, const Window& window, Place centre) {
  struct Row {
    Real low, high, eta;
  };
  constexpr std::array<Row, 4> kRows{{{.084L, 3.941L, .8191L},
                                      {.221L, 2.744L, .5699L},
                                      {.313L, 2.320L, .4624L},
                                      {.378L, 2.094L, .3991L}}};
  constexpr size_t kMostPartings = 400;

  const Intensity c = intensity_at(band, centre);
  const Intensities nearest = intensities_in(band, {.width = 3, .height = 3}, centre);
  const Intensities cells = intensities_in(band, window, centre);
  if (holds_infinity(nearest) || holds_infinity(cells)) return {.undefined = true};

  const Real looks = band.number("looks");
  const Row& row = kRows.at(std::clamp(std::lround(looks), 1L, 4L) - 1);
  const Interval estimate = mmse(nearest, c, {1 / looks});
  const std::vector<Real> lows = possible_bounds(cells, estimate * row.low);
  const std::vector<Real> highs = possible_bounds(cells, estimate * row.high);
  if (lows.size() * highs.size() > kMostPartings) return {.undefined = true};
  std::vector<Interval> results;
  for (const Real low : lows) {
    for (const Real high : highs) {
      const Intensities within = cells_where(
          cells, [&](const Intensity& cell) { return low <= cell.value && cell.value <= high; });
      results.push_back(mmse(within, c, {row.eta * row.eta}));
    }
  }
  return any_of_these(results);
}

}  // namespace gpufilter::reference
