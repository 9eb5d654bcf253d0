// The range of values to spread a ramp over.
// SPDX-License-Identifier: GPL-2.0-or-later
#include "qgis_plugin/style/stretch.h"

#include <algorithm>
#include <cmath>

namespace gpufilter::qgis {
namespace {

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

Stretch stretch_over(Stretch values) {
  if (values.low == values.high) {
    if (values.low == 0) return {0, 1};
    values = {std::min(values.low, 0.0), std::max(values.high, 0.0)};
  }
  return with_round_ends(values, values.high - values.low);
}

Stretch stretch_about_zero(Stretch values) {
  const double reach = std::max(std::abs(values.low), std::abs(values.high));
  return reach > 0 ? with_round_ends({-reach, reach}, reach) : Stretch{-1, 1};
}

}  // namespace gpufilter::qgis
