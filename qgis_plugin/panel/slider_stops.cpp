// The values that a slider offers for an option.
// SPDX-License-Identifier: GPL-2.0-or-later
#include "qgis_plugin/panel/slider_stops.h"

#include <algorithm>
#include <cmath>
#include <format>

#include "core/text/text.h"

namespace gpufilter::qgis {
namespace {

/// One step apart at first, and then about a tenth.
std::vector<double> whole_stops(double least, double most, double step) {
  std::vector<double> stops{least};
  while (stops.back() < most) {
    const double steps = std::max(1.0, std::floor(stops.back() / step / 10));
    stops.push_back(std::min(most, stops.back() + steps * step));
  }
  return stops;
}

/// Ten to each power of ten.
std::vector<double> round_stops(double least, double most) {
  std::vector<double> stops;
  for (auto power = static_cast<int>(std::floor(std::log10(least))) - 1;; ++power) {
    for (const int digits : {10, 12, 15, 20, 25, 30, 40, 50, 60, 80}) {
      const double value = *parse_number(std::format("{}e{}", digits, power));
      if (value > most) return stops;
      if (value >= least) stops.push_back(value);
    }
  }
}

}  // namespace

std::vector<double> slider_stops(const OptionInfo& option, bool on_ground) {
  constexpr double kMostEvenStops = 360;
  if (option.type == OptionType::size) return whole_stops(option.min, option.max, 2);
  if (option.type == OptionType::distance) {
    if (on_ground) return round_stops(1, 10000);
    if (option.min == std::floor(option.min)) return whole_stops(option.min, option.max, 1);
  } else if (option.type != OptionType::number || option.key == "with") {
    return {};
  }

  std::vector<double> stops;
  if (option.max - option.min <= kMostEvenStops) {
    for (auto value = static_cast<int>(std::ceil(option.min)); value <= option.max; ++value) {
      stops.push_back(value);
    }
    return stops;
  }
  // Wide limits say nothing of what is useful, but the example does. One of 0 gives no scale.
  const double usual = parse_number(option.example).value_or(0);
  if (usual <= 0 || option.min < -1e9) return {};
  stops = round_stops(std::max(option.min, usual / 30), std::min(option.max, usual * 100));
  if (option.min <= 0 && option.numbers != Numbers::not_zero) stops.insert(stops.begin(), 0);
  return stops;
}

}  // namespace gpufilter::qgis
