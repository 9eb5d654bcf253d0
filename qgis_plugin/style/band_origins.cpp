// Follows the input's bands through a chain, to tell what each band of the result holds.
// SPDX-License-Identifier: GPL-2.0-or-later
#include "qgis_plugin/style/band_origins.h"

#include <algorithm>

namespace gpufilter::qgis {
namespace {

/// Counted from 1. The rules are those of gdal_plugin/dataset/band_paths.cpp.
std::vector<int> bands_taken(const FilterSpec& filter, int count) {
  std::vector<int> numbers = filter.bands();
  if (!numbers.empty()) return numbers;
  if (const std::vector<int> named = filter.named_bands(); !named.empty()) return {named.front()};
  for (int number = 1; number <= count; ++number) {
    if (number != filter.second_band()) numbers.push_back(number);
  }
  return numbers;
}

bool passes_alpha_on(const Stack& link) {
  if (link.stacked()) return false;
  const FilterSpec& filter = link.filters().front();
  for (const auto& [key, value] : filter.options()) {
    if (key == "type") return value == "source";
  }
  return filter.info().result == Quantity::source_value;
}

std::vector<BandOrigin> origins_after(const Stack& link, const std::vector<BandOrigin>& before) {
  std::vector<BandOrigin> after;
  const auto count = static_cast<int>(before.size());
  for (int place = 0; const FilterSpec& filter : link.filters()) {
    const FilterInfo& info = filter.info();
    const bool mixes = !filter.named_bands().empty();
    for (const int number : bands_taken(filter, count)) {
      if (number > count || (before[number - 1].alpha && !passes_alpha_on(link))) continue;
      BandOrigin& origin = after.emplace_back(before[number - 1]);
      origin.filters.push_back(place);
      if (mixes) origin.input_band = 0;
      if (!info.gives_level()) origin.quantity = &info;
      origin.between_values =
          info.gives_level() && (origin.between_values || info.result == Quantity::level);
    }
    ++place;
  }
  return after;
}

}  // namespace

std::vector<BandOrigin> band_origins(const std::vector<InputBand>& input, const Chain& chain,
                                     const Dataset& result) {
  std::vector<BandOrigin> traced;
  traced.reserve(input.size());
  for (int number = 1; const InputBand& band : input) {
    traced.push_back({.input_band = number++, .alpha = band.alpha && input.size() > 1});
  }
  for (const Stack& link : chain) traced = origins_after(link, traced);
  std::erase_if(traced, [](const BandOrigin& origin) { return origin.alpha; });

  std::vector<BandOrigin> origins;
  const int count = GDALGetRasterCount(result.get());
  for (int band = 1; band <= count && origins.size() < traced.size(); ++band) {
    const GDALColorInterp role =
        GDALGetRasterColorInterpretation(GDALGetRasterBand(result.get(), band));
    if (role == GCI_AlphaBand && count > 1) continue;
    origins.emplace_back(traced[origins.size()]).band = band;
  }
  return origins;
}

}  // namespace gpufilter::qgis
