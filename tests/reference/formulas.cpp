#include "tests/reference/formulas.h"

#include <algorithm>
#include <cstdlib>
#include <numbers>
#include <stdexcept>

#include "core/filters/result_encoding.h"

namespace gpufilter::reference {
namespace {

constexpr Real kSpreadAccuracy = 1e-4;
/// A few roundings in double precision, for results that are exact but for the last step.
constexpr Real kRounding = 0x1p-50;
/// Weights that add up to less than this have underflowed in Float32.
constexpr Real kLeastWeight = 1e-30;

Real accuracy_of(DataType source, DataType result) {
  const bool single = is_float(result) ? result != DataType::float64 : fits_float32(source);
  return single ? 2e-6 : 1e-12;
}

std::vector<Real> bell(int radius, Real sigma) {
  std::vector<Real> weights;
  for (int d = 0; d <= radius; ++d) weights.push_back(std::exp(-d * d / (2 * sigma * sigma)));
  return weights;
}

Expected mapped(const Expected& from, Real factor, Real shift) {
  const Real one = from.low * factor + shift;
  const Real other = from.high * factor + shift;
  return {from.value * factor + shift, std::min(one, other), std::max(one, other), from.undefined};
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

/// Where an offset cancels the stored value, the magnitude is that of the larger term.
Real Formulas::tolerance(const std::vector<Sample>& cells, Real centre) const {
  Real largest = 0;
  const auto take = [&](Real stored) {
    if (!std::isfinite(stored)) return;
    largest = std::max({largest, std::abs(stored * source_.scale), std::abs(unscaled(stored))});
  };
  for (const Sample& cell : cells) take(cell.stored);
  take(centre);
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
  return {n, unscaled(origin + mean), squares / n * source_.scale * source_.scale,
          (centre - origin - mean) * source_.scale};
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

Expected Formulas::by_frequency(std::vector<Sample>& cells) const {
  std::ranges::sort(cells, [&](Real a, Real b) { return below(a, b); }, &Sample::stored);
  Real best = kNan;
  int64_t best_count = 0;
  Real distinct = 0;
  for (auto run = cells.begin(); run != cells.end(); ++distinct) {
    const auto end = std::find_if(run, cells.end(),
                                  [&](const Sample& cell) { return cell.stored != run->stored; });
    const int64_t count = end - run;
    if (best_count == 0 || (is("mode") ? count > best_count : count < best_count)) {
      best = run->stored;
      best_count = count;
    }
    run = end;
  }
  return {is("variety") ? distinct : best};
}

Expected Formulas::despeckled(const std::vector<Sample>& cells, Real c, Real m, Real s2,
                              Real tolerance) const {
  if (cells.size() < 2 || m == 0 || s2 == 0) return Expected::near(m, tolerance);

  const Real ci2 = s2 / (m * m);

  if (is("frost")) {
    const Real decay = number("damping") * ci2;
    return weighted_mean(cells, tolerance, [&](const Sample& cell) {
      return std::exp(-static_cast<double>(decay) * std::hypot(cell.dx, cell.dy));
    });
  }
  const Real looks = number("looks");
  const Real cu2 = 1 / looks;
  if (ci2 <= cu2) return Expected::near(m, tolerance);
  const Real w = 1 - cu2 / ci2;
  if (is("lee")) return Expected::near(m + w * (c - m), tolerance);
  if (is("kuan")) return Expected::near(m + w / (1 + cu2) * (c - m), tolerance);
  if (ci2 >= 2 * cu2) return Expected::near(c, tolerance);
  const Real a = (1 + cu2) / (ci2 - cu2);
  const Real b = a - looks - 1;
  const Real square = std::max<Real>(b * b * m * m + 4 * a * looks * m * c, 0);
  return Expected::near((b * m + std::sqrt(square)) / (2 * a), tolerance);
}

/// The formulas jump at m = 0 and at their thresholds, so a window within rounding of a jump may
/// take either side.
Expected Formulas::speckle(const std::vector<Sample>& cells, Real centre) const {
  const Moments window = moments(cells, centre);
  const Real s2 = window.variance * window.count / (window.count - 1);
  const Real c = unscaled(centre);
  const Real allowed = tolerance(cells, centre);
  Expected result = despeckled(cells, c, window.mean, s2, allowed);
  const auto admit = [&](Real mean, Real variance) {
    const Expected other = despeckled(cells, c, mean, variance, allowed);
    result.undefined |= other.undefined || std::isnan(other.value) != std::isnan(result.value);
    result.low = std::min(result.low, other.low);
    result.high = std::max(result.high, other.high);
  };
  if (is("gamma_map")) {
    admit(window.mean, s2 * (1 - accuracy_));
    admit(window.mean, s2 * (1 + accuracy_));
  }
  if (const Real rounding = allowed / accuracy_ * kRounding; std::abs(window.mean) < rounding) {
    admit(0, s2);
    admit(rounding, s2);
  }
  return result;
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
  if (is("lee") || is("kuan") || is("gamma_map") || is("frost")) return speckle(cells, centre);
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
  if (is("mode") || is("minority") || is("variety")) return by_frequency(cells);
  return to_result(arithmetic(cells, centre));
}

}  // namespace gpufilter::reference
