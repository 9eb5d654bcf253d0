#include "tests/reference/speckle.h"

#include <algorithm>

#include "tests/reference/accuracy.h"
#include "tests/reference/intensities.h"
#include "tests/reference/selective_lee.h"

namespace gpufilter::reference {
namespace {

Expected frost_mean(const Intensities& cells, Real decay, Real tolerance) {
  Real sum = 0;
  Real weights = 0;
  for (const Intensity& cell : cells) {
    const Real weight = std::exp(-static_cast<double>(decay) * std::hypot(cell.dx, cell.dy));
    if (weight != 0) sum += weight * cell.value;
    weights += weight;
  }
  if (weights < kLeastWeight) return {.undefined = true};
  return Expected::near(sum / weights, tolerance);
}

Expected orfeo_formula(const Surroundings& band, const Intensities& cells, Real c, Real m, Real s2,
                       Real tolerance) {
  if (m == 0 || s2 == 0) return Expected::near(m, tolerance);
  const Real ci2 = s2 / (m * m);
  if (band.is("frost")) return frost_mean(cells, band.number("damping") * ci2, tolerance);

  const Real looks = band.number("looks");
  const Real cu2 = 1 / looks;
  if (ci2 <= cu2) return Expected::near(m, tolerance);
  const Real w = 1 - cu2 / ci2;
  if (band.is("lee")) return Expected::near(m + w * (c - m), tolerance);
  if (band.is("kuan")) return Expected::near(m + w / (1 + cu2) * (c - m), tolerance);
  if (ci2 >= 2 * cu2) return Expected::near(c, tolerance);
  const Real a = (1 + cu2) / (ci2 - cu2);
  const Real b = a - looks - 1;
  const Real square = std::max<Real>(b * b * m * m + 4 * a * looks * m * c, 0);
  return Expected::near((b * m + std::sqrt(square)) / (2 * a), tolerance);
}

/// The formulas jump at m = 0 and at their thresholds, so a window within rounding of a jump may
/// take either side.
Expected orfeo_filter(const Surroundings& band, const Intensities& cells, const Intensity& centre) {
  const Brightness window = brightness_of(cells);
  const Real size = std::max(window.size, centre.size);
  if (std::isinf(size)) return {.undefined = true};
  const Real accuracy = intensity_accuracy(band);
  const auto formula = [&](Real mean, Real variance) {
    return orfeo_formula(band, cells, centre.value, mean, variance, accuracy * size);
  };
  Expected result = formula(window.mean, window.variance);
  const auto admit = [&](const Expected& other) {
    result.undefined |= other.undefined || std::isnan(other.value) != std::isnan(result.value);
    result.low = std::min(result.low, other.low);
    result.high = std::max(result.high, other.high);
  };
  if (band.is("gamma_map")) {
    admit(formula(window.mean, window.variance * (1 - accuracy)));
    admit(formula(window.mean, window.variance * (1 + accuracy)));
  }
  if (const Real rounding = size * kRounding; std::abs(window.mean) < rounding) {
    admit(formula(0, window.variance));
    admit(formula(rounding, window.variance));
  }
  return result;
}

Expected across_dates(const Surroundings& band, std::span<const Surroundings> dates,
                      const Window& window, Place centre) {
  // The ratios may be added up as floats if any date is one.
  Real accuracy = intensity_accuracy(band);
  for (const Surroundings& date : dates) accuracy = std::max(accuracy, intensity_accuracy(date));
  const auto mean_of = [&](const Intensities& cells) {
    const Brightness all = brightness_of(cells);
    return Interval::around(all.mean, accuracy * all.size);
  };
  const auto is_finite = [](const Interval& range) {
    return std::isfinite(range.high - range.low);
  };

  const Interval own = mean_of(intensities_in(band, window, centre));
  if (!is_finite(own)) return {.undefined = true};
  Interval ratios;
  Real count = 0;
  for (const Surroundings& date : dates) {
    const Intensity cell = intensity_at(date, centre);
    const Intensities cells = intensities_in(date, window, centre);
    if (std::isnan(cell.value) || cells.empty()) continue;
    const Interval mean = mean_of(cells);
    if (mean.low == 0 && mean.high == 0) continue;
    const Interval value = Interval::around(cell.value, accuracy / 4 * cell.size);
    if (!is_finite(mean) || !is_finite(value) || mean.holds(0)) return {.undefined = true};
    ratios = ratios + (mean.value > 0 ? value / mean : -value / -mean);
    ++count;
  }
  return Expected::within(count == 0 ? own : own * ratios * (1 / count));
}

Expected sigma_filter(const Surroundings& band, const Window& window, Place centre) {
  const Real stored = band.stored(centre);
  const Interval kept =
      Interval::around(unscaled_value(stored, band.encoding()),
                       kFloatRounding / 4 * magnitude_of(stored, band.encoding()));
  Expected result = as_given(band, lee_sigma_at(band, window, centre));
  if (is_kept_bright(band, centre, -kFloatRounding)) return Expected::within(kept);
  if (is_kept_bright(band, centre, kFloatRounding)) result.others.push_back(kept);
  return result;
}

}  // namespace

Expected despeckled(Surroundings& band, std::span<const Surroundings> dates, Place centre) {
  std::vector<Sample> valid;
  if (!band.gather(centre, valid)) return {};
  const Window& window = band.filter_at(centre.y).window;
  if (band.is("lee_sigma")) return sigma_filter(band, window, centre);  // c, if there are no cells
  if (valid.empty()) return {};
  if (band.is("quegan")) return as_given(band, across_dates(band, dates, window, centre));
  if (band.is("refined_lee")) return as_given(band, refined_lee_at(band, centre));
  const Intensities cells = intensities_in(band, window, centre);
  return as_given(band, orfeo_filter(band, cells, intensity_at(band, centre)));
}

}  // namespace gpufilter::reference
