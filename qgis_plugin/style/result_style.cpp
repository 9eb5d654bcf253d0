// How a result's layer looks, and what it is called.
// SPDX-License-Identifier: GPL-2.0-or-later
#include "qgis_plugin/style/result_style.h"

#include <qgsbrightnesscontrastfilter.h>
#include <qgshuesaturationfilter.h>
#include <qgsrasterdataprovider.h>
#include <qgsrasterlayer.h>
#include <qgsrasterpipe.h>
#include <qgsrasterrenderer.h>

#include <algorithm>

#include "qgis_plugin/layers/result_words.h"
#include "qgis_plugin/style/band_origins.h"
#include "qgis_plugin/style/fingerprint.h"
#include "qgis_plugin/style/inherited_look.h"
#include "qgis_plugin/style/looks.h"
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

bool diverges(const FilterInfo* quantity, const ValueSample& sample) {
  if (quantity == nullptr) return false;
  return quantity->ramp == Ramp::diverging || (sample.bulk.low < 0 && sample.bulk.high > 0);
}

Stretch stretch_for(const FilterInfo* quantity, const ValueSample& sample) {
  if (diverges(quantity, sample)) return stretch_about_zero(sample.bulk);
  // A shade has no outliers, and looks harsh with its ends cut off.
  const bool is_shade = quantity != nullptr && quantity->result == Quantity::shade;
  return stretch_over(is_shade ? sample.all : sample.bulk);
}

Look look_of(const InputStyle& input, const Chain& chain, const Dataset& result,
             const Progress& progress, bool& stretches) {
  const std::vector<BandOrigin> origins = band_origins(input.bands, chain, result);
  if (origins.empty()) return {};
  const BandOrigin& first = origins.front();
  const FilterInfo* quantity = first.quantity;
  const std::map<int, int> numbers = counterparts(origins);
  std::vector<int> bands;
  for (const int shown : input.shown) {
    if (numbers.contains(shown)) bands.push_back(numbers.at(shown));
  }
  const bool all_there = !bands.empty() && bands.size() == input.shown.size();
  const int band = bands.empty() ? first.band : bands.front();

  if (quantity == nullptr) {
    if (all_there) return inherited_look(input, numbers, first.between_values);
  } else if (!quantity->categories.empty()) {
    return classes_look(band, quantity->categories, first.between_values);
  } else if (quantity->ramp == Ramp::cyclic) {
    return compass_look(band);
  }
  stretches = true;
  if (all_there && input.channels) {
    const std::vector<ValueSample> samples = sample_values(result, bands, progress);
    std::array<Channel, 3> channels;
    std::ranges::transform(*input.channels, channels.begin(), [&](int shown) -> Channel {
      const auto place = std::ranges::find(input.shown, shown) - input.shown.begin();
      if (place == std::ssize(bands)) return {};
      return {bands[place], stretch_for(quantity, samples[place])};
    });
    return colour_look(channels);
  }
  const ValueSample sample = sample_values(result, {band}, progress).front();
  const Channel channel{band, stretch_for(quantity, sample)};
  const QString unit = GDALGetRasterUnitType(GDALGetRasterBand(result.get(), band));
  return diverges(quantity, sample) ? diverging_look(channel, unit) : grey_look(channel, unit);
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

void name_layer(QgsRasterLayer& layer, const QString& name) {
  constexpr const char* kGivenName = "_gpufilter/name";
  if (layer.name() == layer.customProperty(kGivenName).toString()) layer.setName(name);
  layer.setCustomProperty(kGivenName, name);
}

ResultStyle ResultStyle::find(const InputStyle& input, const Chain& chain, const QString& result,
                              const Progress& progress) {
  ResultStyle style = without_look(input, chain);
  style.look_ =
      look_of(input, chain, open_raster(result.toStdString()), progress, style.stretches_);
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
      layer.setCustomProperty(kStretchProperty, stretches_ ? fingerprint_of(*renderer) : QString());
    }
    if (layer.customProperty(kFilterProperty).isValid()) layer.setOpacity(opacity);
    layer.triggerRepaint();
  }
  describe(layer);
}

void ResultStyle::follow(QgsRasterLayer& layer) const {
  const QgsRasterRenderer* renderer = layer.renderer();
  const auto is_gone = [&](int band) { return band > layer.bandCount(); };
  if (renderer == nullptr || std::ranges::any_of(renderer->usesBands(), is_gone))
    return apply(layer);
  if (layer.customProperty(kStretchProperty) != fingerprint_of(*renderer)) return describe(layer);

  const QgsRasterPipe before(*layer.pipe());
  apply(layer);
  layer.renderer()->copyCommonProperties(before.renderer(), /*copyMinMaxOrigin=*/false);
  layer.pipe()->set(before.brightnessFilter()->clone());
  layer.pipe()->set(before.hueSaturationFilter()->clone());
}

void ResultStyle::describe(QgsRasterLayer& layer) const {
  layer.setCustomProperty(kFilterProperty, filter_text_);
  layer.setCustomProperty(kInputProperty, input_name_);
}

}  // namespace gpufilter::qgis
