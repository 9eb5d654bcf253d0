// The range of values to spread a ramp over.
// SPDX-License-Identifier: GPL-2.0-or-later
#include "qgis_plugin/style/stretch.h"

#include <algorithm>
#include <cmath>

namespace gpufilter::qgis {
namespace {

/// Its ends are equal for a constant sample, and both 0 for an empty one.
Stretch bulk_of(const ValueSample& sample) {
  if (sample.values.empty()) return {0, 0};
  std::vector<double> values = sample.values;
  const auto cut = std::ssize(values) / 50;
  const auto ranked = [&](std::ptrdiff_t rank) {
    std::ranges::nth_element(values, values.begin() + rank);
    return values[rank];
  };
  const Stretch bulk{ranked(cut), ranked(std::ssize(values) - 1 - cut)};
  return bulk.low < bulk.high ? bulk : Stretch{sample.least, sample.most};
}

/// Widened to multiples of a step that is from a hundredth to a tenth of `span`.
Stretch with_round_ends(Stretch stretch, double span) {
  const double step = std::pow(10, std::floor(std::log10(span)) - 1);
  // A Float32 0.3 is a little more than 0.3. And 3 times 0.1 is not 0.3 until it has been text.
  constexpr double kSlack = 1e-4;
  const auto multiple = [&](double count) {
    return QString::number(count * step + 0.0, 'g', 15).toDouble();
  };
  const Stretch round{multiple(std::floor(stretch.low / step + kSlack)),
                      multiple(std::ceil(stretch.high / step - kSlack))};
  return round.low < round.high && std::isfinite(round.high - round.low) ? round : stretch;
}

}  // namespace

Stretch stretch_over(const ValueSample& sample) {
  Stretch bulk = bulk_of(sample);
  if (bulk.low == bulk.high) {
    if (bulk.low == 0) return {};
    bulk = {std::min(bulk.low, 0.0), std::max(bulk.high, 0.0)};
  }
  return with_round_ends(bulk, bulk.high - bulk.low);
}

Stretch stretch_about_zero(const ValueSample& sample) {
  const Stretch bulk = bulk_of(sample);
  const double reach = std::max(std::abs(bulk.low), std::abs(bulk.high));
  return reach > 0 ? with_round_ends({-reach, reach}, reach) : Stretch{-1, 1};
}

bool has_both_signs(const ValueSample& sample) {
  const Stretch bulk = bulk_of(sample);
  return bulk.low < 0 && bulk.high > 0;
}

}  // namespace gpufilter::qgis
