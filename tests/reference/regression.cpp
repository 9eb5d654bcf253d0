#include "tests/reference/regression.h"

#include <algorithm>

#include "core/filters/result_encoding.h"
#include "tests/reference/accuracy.h"

namespace gpufilter::reference {
namespace {

/// These filters read 64-bit integers as doubles.
Real as_double(const Surroundings& band, Place place) {
  return static_cast<double>(band.stored(place));
}

}  // namespace

std::optional<Regression::Joint> Regression::joint(Place centre) {
  if (input_.stays_invalid(centre) || guide_.stays_invalid(centre)) return {};
  std::vector<std::pair<Real, Real>> pairs;
  bool spoilt = false;
  input_.for_each_in(input_.filter_at(centre.y).window, centre, [&](Place place, int, int) {
    const Real input = as_double(input_, place);
    const Real guide = as_double(guide_, place);
    if (std::isnan(input) || std::isnan(guide)) {
      spoilt = spoilt || input_.propagates();
    } else {
      spoilt = spoilt || std::isinf(input) || std::isinf(guide);
      pairs.emplace_back(input, guide);
    }
  });
  if (spoilt || pairs.empty()) return {};

  const auto n = static_cast<Real>(pairs.size());
  Joint window{{pairs[0].first}, {pairs[0].second}};
  for (const auto& [input, guide] : pairs) {
    window.input.mean += (input - window.input.origin) / n;
    window.guide.mean += (guide - window.guide.origin) / n;
  }
  for (const auto& [input, guide] : pairs) {
    const Real i = input - window.input.origin - window.input.mean;
    const Real g = guide - window.guide.origin - window.guide.mean;
    window.input.variance += i * i / n;
    window.guide.variance += g * g / n;
    window.covariance += i * g / n;
  }
  return window;
}

Expected Regression::correlation(Place centre) {
  const std::optional<Joint> window = joint(centre);
  if (!window || window->input.variance == 0 || window->guide.variance == 0) return {};
  const Real sign = (input_.encoding().scale > 0) == (guide_.encoding().scale > 0) ? 1 : -1;
  const Real r =
      sign * window->covariance / std::sqrt(window->input.variance * window->guide.variance);
  return Expected::within(Interval::around(r, kSpreadAccuracy).clamped(-1, 1));
}

/// Each window's a·G + b is mean I + a·(G − mean G), and the result is the mean of those. The
/// spread of the input nearby stands in for the result's range.
Expected Regression::guided(Place centre) {
  const auto stage = [&](Place place) -> const std::optional<Joint>& {
    return first_stage_.at(place, [&] { return joint(place); });
  };
  if (!stage(centre)) return {};
  const Encoding& encoding = input_.encoding();
  const Real input_scale = encoding.scale;
  const Real guide_scale = guide_.encoding().scale;
  const Real guide = as_double(guide_, centre);

  Real total = 0;
  Real count = 0;
  Real spread = 0;
  Real magnitude = 0;
  bool complete = true;
  input_.for_each_in(input_.filter_at(centre.y).window, centre, [&](Place place, int, int) {
    const std::optional<Joint>& window = stage(place);
    complete = complete && window.has_value();
    if (!window) return;
    const Real a = window->covariance * input_scale * guide_scale /
                   (window->guide.variance * guide_scale * guide_scale + input_.number("epsilon"));
    const Real lift = a * (guide - window->guide.origin - window->guide.mean) * guide_scale;
    const Real mean = window->input.origin + window->input.mean;
    total += unscaled_value(mean, encoding) + lift;
    ++count;
    spread = std::max(
        {spread, std::abs(lift), std::sqrt(window->input.variance) * std::abs(input_scale)});
    magnitude = std::max(magnitude, magnitude_of(mean, encoding));
  });
  if (count == 0 || (!complete && input_.propagates()) || std::isinf(guide)) return {};

  const DataType result = result_encoding(input_.filter(), encoding).type;
  const bool single =
      fits_float32(encoding.type) || accuracy_of(encoding.type, result) == kSingleAccuracy;
  const Real ulp = single ? 0x1p-24 : 0x1p-50;
  return Expected::near(total / count, kSpreadAccuracy * spread + 4 * ulp * magnitude);
}

}  // namespace gpufilter::reference
