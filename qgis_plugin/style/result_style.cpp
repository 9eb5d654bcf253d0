// How a result's layer looks, and what it is called.
// SPDX-License-Identifier: GPL-2.0-or-later
#include "qgis_plugin/style/result_style.h"

#include <qgsrasterdataprovider.h>
#include <qgsrasterlayer.h>
#include <qgsrasterrenderer.h>

#include <algorithm>

#include "qgis_plugin/style/band_origins.h"
#include "qgis_plugin/style/inherited_look.h"
#include "qgis_plugin/style/looks.h"
#include "qgis_plugin/style/result_words.h"
#include "qgis_plugin/style/stretch.h"

namespace gpufilter::qgis {
namespace {

/// The result's bands that stand for those the input shows, by the input's numbers. Of a stack,
/// only the first filter's count.
std::map<int, int> counterparts(const std::vector<BandOrigin>& origins) {
  std::map<int, int> numbers;
  for (const BandOrigin& origin : origins) {
    if (origin.filters == origins.front().filters) {
      numbers.try_emplace(origin.input_band, origin.band);
    }
  }
  return numbers;
}

Look look_of(const InputStyle& input, const Chain& chain, const Dataset& result,
             const Progress& progress) {
  const std::vector<BandOrigin> origins = band_origins(input.bands, chain, result);
  if (origins.empty()) return {};
  const BandOrigin& first = origins.front();
  const std::map<int, int> numbers = counterparts(origins);
  std::vector<int> bands;
  for (const int shown : input.shown) {
    if (numbers.contains(shown)) bands.push_back(numbers.at(shown));
  }
  const bool all_there = !bands.empty() && bands.size() == input.shown.size();
  if (first.quantity == nullptr && all_there) {
    return inherited_look(input, numbers, first.between_values);
  }
  if (bands.empty()) bands.push_back(first.band);

  const Ramp ramp = first.quantity != nullptr ? first.quantity->ramp : Ramp::by_values;
  if (first.quantity != nullptr && !first.quantity->categories.empty()) {
    return classes_look(bands.front(), first.quantity->categories, first.between_values);
  }
  if (ramp == Ramp::cyclic) return compass_look(bands.front());

  const bool in_colour = all_there && input.channels.has_value();
  if (!in_colour) bands.resize(1);
  const std::vector<ValueSample> samples = sample_values(result, bands, progress);
  const auto diverges = [&](const ValueSample& sample) {
    if (ramp == Ramp::diverging) return true;
    return first.quantity != nullptr && has_both_signs(sample);
  };
  const auto stretch_of = [&](const ValueSample& sample) {
    return diverges(sample) ? stretch_about_zero(sample) : stretch_over(sample);
  };
  if (in_colour) {
    std::array<Channel, 3> channels;
    for (size_t i = 0; i < channels.size(); ++i) {
      const int shown = (*input.channels)[i];
      if (shown < 1) continue;
      const int band = numbers.at(shown);
      channels[i] = {band, stretch_of(samples[std::ranges::find(bands, band) - bands.begin()])};
    }
    return colour_look(channels);
  }
  const Channel channel{bands.front(), stretch_of(samples.front())};
  const QString unit = GDALGetRasterUnitType(GDALGetRasterBand(result.get(), channel.band));
  return diverges(samples.front()) ? diverging_look(channel, unit) : grey_look(channel, unit);
}

/// QGIS also shows a mask as an alpha band.
int alpha_band_in(const QgsRasterDataProvider& provider) {
  for (int band = 1; band <= provider.bandCount(); ++band) {
    if (provider.colorInterpretation(band) == Qgis::RasterColorInterpretation::AlphaBand) {
      return band;
    }
  }
  return -1;
}

}  // namespace

ResultStyle ResultStyle::find(const InputStyle& input, const Chain& chain, const QString& result,
                              const Progress& progress) {
  ResultStyle style = without_look(input, chain);
  style.look_ = look_of(input, chain, open_raster(result.toStdString()), progress);
  return style;
}

ResultStyle ResultStyle::without_look(const InputStyle& input, const Chain& chain) {
  ResultStyle style;
  style.name_ = input.name + (input.named_for_filters ? ", " : ": ") + short_label(chain);
  style.input_name_ = input.name;
  style.filter_text_ = text_to_show(chain);
  return style;
}

void ResultStyle::apply(QgsRasterLayer& layer) const {
  if (look_ && layer.isValid()) {
    const double opacity = layer.opacity();
    look_(layer);
    if (QgsRasterRenderer* renderer = layer.renderer()) {
      if (renderer->alphaBand() < 1) renderer->setAlphaBand(alpha_band_in(*layer.dataProvider()));
      // With any other origin, QGIS may compute the limits again, on the main thread.
      renderer->setMinMaxOrigin({});
    }
    if (layer.customProperty(kFilterProperty).isValid()) layer.setOpacity(opacity);
    layer.triggerRepaint();
  }
  describe(layer);
}

void ResultStyle::describe(QgsRasterLayer& layer) const {
  if (filter_text_.isEmpty()) return;
  layer.setCustomProperty(kFilterProperty, filter_text_);
  layer.setCustomProperty(kInputProperty, input_name_);
}

}  // namespace gpufilter::qgis
