#include "tests/reference/formulas.h"

#include <algorithm>
#include <cstdlib>
#include <numbers>
#include <stdexcept>

#include "core/filters/result_encoding.h"
#include "tests/reference/outliers.h"
#include "tests/reference/shares.h"
#include "tests/reference/surroundings.h"

namespace gpufilter::reference {
namespace {

std::vector<Real> bell(int radius, Real sigma) {
  std::vector<Real> weights;
  for (int d = 0; d <= radius; ++d) weights.push_back(std::exp(-d * d / (2 * sigma * sigma)));
  return weights;
}

Expected mapped(const Expected& from, Real factor, Real shift) {
  return from.each([&](const Interval& range) {
    return range.through([&](Real value) { return value * factor + shift; });
  });
}

}  // namespace

Formulas::Formulas(const Filter& filter, const Encoding& source)
    : filter_(filter),
      source_(source),
      result_(result_encoding(filter, source)),
      accuracy_(accuracy_of(source.type, result_.type)),
      gaussian_x_(bell(filter.window.radius_x(), filter.sigma.x)),
      gaussian_y_(bell(filter.window.radius_y(), filter.sigma.y)) {}

Expected Formulas::to_result(const Expected& unscaled) const {
  return mapped(mapped(unscaled, 1, -result_.offset), 1 / Real{result_.scale}, 0);
}

Expected Formulas::kept(Real stored) const {
  if (result_.scale == source_.scale && result_.offset == source_.offset) return {stored};
  return to_result(Expected::near(unscaled(stored), tolerance({}, stored)));
}

Expected Formulas::difference(Real stored, Real other) const {
  const Real value = (stored - other) * source_.scale;
  return to_result(
      Expected::near(value, std::abs(value) * (source_.scale == 1 ? kRounding : accuracy_)));
}

Real Formulas::tolerance(const std::vector<Sample>& cells, Real centre) const {
  Real largest = magnitude_of(centre, source_);
  for (const Sample& cell : cells) largest = std::max(largest, magnitude_of(cell.stored, source_));
  return accuracy_ * largest;
}

Formulas::Moments Formulas::moments(const std::vector<Sample>& cells, Real centre) const {
  const auto n = static_cast<Real>(cells.size());
  // Differences are exact even between 64-bit integers, whose sums are not.
  const Real origin = std::isfinite(cells[0].stored) ? cells[0].stored : 0;
  Real sum = 0;
  for (const Sample& cell : cells) sum += cell.stored - origin;
  const Real mean = sum / n;
  Real squares = 0;
  for (const Sample& cell : cells) {
    squares += (cell.stored - origin - mean) * (cell.stored - origin - mean);
  }
  return {squares / n * source_.scale * source_.scale, (centre - origin - mean) * source_.scale};
}

Real Formulas::gaussian_weight(const Sample& cell) const {
  return gaussian_x_[std::abs(cell.dx)] * gaussian_y_[std::abs(cell.dy)];
}

template <class Weight>
Expected Formulas::weighted_mean(const std::vector<Sample>& cells, Real tolerance,
                                 const Weight& weight) const {
  Real sum = 0;
  Real weights = 0;
  Real sizes = 0;
  for (const Sample& cell : cells) {
    const Real w = weight(cell);
    if (w != 0) sum += w * unscaled(cell.stored);
    weights += w;
    sizes += std::abs(w);
  }
  if (sizes < kLeastWeight) return {.undefined = true};
  if (weights == 0) return {};
  return Expected::near(sum / weights, tolerance * sizes / std::abs(weights));
}

/// The weighted sum in which a missing cell counts as the centre.
template <class Weight>
Expected Formulas::stencil(const std::vector<Sample>& cells, Real centre,
                           const Weight& weight) const {
  const Window& window = filter_.window;
  Real sum = 0;
  Real sizes = 0;
  auto cell = cells.begin();
  for (int dy = -window.radius_y(); dy <= window.radius_y(); ++dy) {
    for (int dx = -window.radius_x(); dx <= window.radius_x(); ++dx) {
      const bool present = cell != cells.end() && cell->dx == dx && cell->dy == dy;
      const Real stored = present ? (cell++)->stored : centre;
      const Real w = weight(dx, dy);
      if (w != 0) sum += w * unscaled(stored);
      sizes += std::abs(w);
    }
  }
  return Expected::near(sum, sizes * tolerance(cells, centre));
}

Expected Formulas::percentile(std::vector<Sample>& cells, Real q) const {
  const auto ascending = [&](const Sample& a, const Sample& b) {
    return below(a.stored, b.stored);
  };
  const Real rank = q * static_cast<Real>(cells.size() - 1) / 100;
  const Real fraction = rank - std::floor(rank);
  const auto at = cells.begin() + static_cast<int64_t>(rank);
  std::nth_element(cells.begin(), at, cells.end(), ascending);
  const Real first = at->stored;
  if (fraction == 0) return {first};
  const Real second = std::min_element(at + 1, cells.end(), ascending)->stored;
  if (first == second) return {first};
  if (std::isinf(first) || std::isinf(second)) return {first + second};

  const Real step = second - first;
  if (is_float(source_.type) || is_float(result_.type)) {
    const Real size = std::max(std::abs(first), std::abs(second));
    const Real slack = fraction == 0.5 ? 0 : (rank + 1) * std::abs(step);
    const bool exact = fraction == 0.5 && fits_float32(source_.type);
    return Expected::near(first + fraction * step, exact ? 0 : kRounding * (size + slack));
  }
  // Rounded here, because half-way between two 64-bit integers takes 65 bits.
  const auto whole = [&](Real part) {
    const Real under = first + std::floor(part);
    const Real rest = part - std::floor(part);
    return rest > 0.5 || (rest == 0.5 && under >= 0) ? under + 1 : under;
  };
  const Real part = fraction * step;
  const Real slack = fraction == 0.5 ? 0 : kRounding * (rank + 1) * std::abs(step);
  return {whole(part), whole(part - slack), whole(part + slack)};
}

Expected Formulas::by_frequency(std::vector<Sample>& cells, Real centre) const {
  std::ranges::sort(cells, [&](Real a, Real b) { return below(a, b); }, &Sample::stored);
  Real best = kNan;
  int64_t best_count = 0;
  Real distinct = 0;
  for (auto run = cells.begin(); run != cells.end(); ++distinct) {
    const auto end = std::find_if(run, cells.end(),
                                  [&](const Sample& cell) { return cell.stored != run->stored; });
    const int64_t count = end - run;
    const bool wins_tie = count == best_count && run->stored == centre && is("mode") &&
                          chosen(filter_, "ties") == "centre";
    if (best_count == 0 || wins_tie || (is("mode") ? count > best_count : count < best_count)) {
      best = run->stored;
      best_count = count;
    }
    run = end;
  }
  return {is("variety") ? distinct : best};
}

Expected Formulas::despiked(std::vector<Sample>& cells, Real centre) const {
  using enum Deviations::Verdict;
  const auto verdict = Deviations(cells, source_).judge(centre, number("k"), number("threshold"));
  if (verdict == ordinary) return {centre};
  Expected median = percentile(cells, 50);
  if (verdict == either) median.others.push_back({centre});
  median.undefined = std::isnan(median.value);
  return median;
}

Expected Formulas::arithmetic(const std::vector<Sample>& cells, Real centre) const {
  const Real c = unscaled(centre);
  const auto own = [&](int dx, int dy) -> Real { return filter_.window.weight(dx, dy); };
  const auto smoothed = [&](Real also) {
    return weighted_mean(cells, tolerance(cells, also),
                         [&](const Sample& cell) { return gaussian_weight(cell); });
  };

  if (is("mean")) {
    return weighted_mean(cells, tolerance(cells, kNan),
                         [&](const Sample& cell) { return own(cell.dx, cell.dy); });
  }
  if (is("sum")) {
    Real sum = 0;
    Real sizes = 0;
    for (const Sample& cell : cells) {
      sum += own(cell.dx, cell.dy) * unscaled(cell.stored);
      sizes += std::abs(own(cell.dx, cell.dy));
    }
    return mapped(Expected::near(sum, sizes * tolerance(cells, kNan)), filter_.gain, 0);
  }
  if (is("variance") || is("stddev")) {
    const Real variance = moments(cells, centre).variance;
    const Real value = is("stddev") ? std::sqrt(variance) : variance;
    return Expected::near(value, kSpreadAccuracy * value);
  }
  if (is("tpi")) return Expected::near(moments(cells, centre).deviation, tolerance(cells, centre));
  if (is("tri")) {
    Real squares = 0;
    for (const Sample& cell : cells) squares += (cell.stored - centre) * (cell.stored - centre);
    // Like every spread, it has no value for a window that holds an infinity.
    if (std::isnan(moments(cells, centre).variance)) return {};
    const Real value = std::sqrt(squares) * std::abs(source_.scale * number("z_factor"));
    return Expected::near(value, kSpreadAccuracy * value);
  }
  if (is("dev")) {
    const Moments window = moments(cells, centre);
    if (window.variance == 0) return {0};
    // A ratio has no magnitude to measure against, so it is as accurate as its divisor.
    const Real value = window.deviation / std::sqrt(window.variance);
    return Expected::near(value, kSpreadAccuracy * std::max<Real>(1, std::abs(value)));
  }
  if (is("gaussian")) return smoothed(kNan);
  if (is("highpass")) return mapped(smoothed(centre), -1, c);
  if (is("unsharp")) {
    const Expected highpass = mapped(smoothed(centre), -1, c);
    if (highpass.undefined) return {.undefined = true};
    return Expected::near(c + number("amount") * highpass.value,
                          (1 + std::abs(number("amount"))) * tolerance(cells, centre));
  }
  if (is("convolve") || is("laplacian")) return stencil(cells, centre, own);
  if (is("sobel")) {
    const Expected gx = stencil(cells, centre, [](int dx, int dy) { return dx * (2 - dy * dy); });
    const Expected gy = stencil(cells, centre, [](int dx, int dy) { return dy * (2 - dx * dx); });
    return Expected::near(std::sqrt(gx.value * gx.value + gy.value * gy.value),
                          8 * std::numbers::sqrt2 * tolerance(cells, centre));
  }
  if (is("bilateral")) {
    return weighted_mean(cells, tolerance(cells, centre), [&](const Sample& cell) {
      const Real apart = cell.stored == centre
                             ? 0
                             : (cell.stored - centre) * source_.scale / number("sigma_value");
      return gaussian_weight(cell) * std::exp(static_cast<double>(-apart * apart / 2));
    });
  }
  if (is("mad")) return Deviations(cells, source_).mad();
  if (is("entropy")) return entropy_of(cells);
  if (is("simpson")) return simpson_of(cells);
  if (is("fraction")) return fraction_of(cells, source_, filter_.classes, accuracy_);
  throw std::logic_error("this filter is not arithmetic on one window");
}

Expected Formulas::apply(std::vector<Sample>& cells, Real centre) const {
  if (is("count")) {
    const Real gain = filter_.gain;
    const Real count = gain * static_cast<Real>(cells.size());
    return Expected::near(count, gain == 1 ? 0 : accuracy_ * count);
  }
  if (cells.empty()) return {};
  if (is("median")) return percentile(cells, 50);
  if (is("percentile")) return percentile(cells, number("q"));
  if (is("min")) return percentile(cells, 0);
  if (is("max")) return percentile(cells, 100);
  if (is("range")) return difference(percentile(cells, 100).value, percentile(cells, 0).value);
  if (is("mode") || is("minority") || is("variety")) return by_frequency(cells, centre);
  if (is("despike")) return despiked(cells, centre);
  return to_result(arithmetic(cells, centre));
}

}  // namespace gpufilter::reference
