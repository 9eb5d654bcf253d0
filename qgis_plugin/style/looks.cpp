// The renderers of results that don't look like their input.
// SPDX-License-Identifier: GPL-2.0-or-later
#include "qgis_plugin/style/looks.h"

#include <qgsbasicnumericformat.h>
#include <qgsbrightnesscontrastfilter.h>
#include <qgscolorramp.h>
#include <qgscolorrampshader.h>
#include <qgshuesaturationfilter.h>
#include <qgsmultibandcolorrenderer.h>
#include <qgsrasterdataprovider.h>
#include <qgsrasterlayer.h>
#include <qgsrasterpipe.h>
#include <qgsrastershader.h>
#include <qgssinglebandgrayrenderer.h>
#include <qgssinglebandpseudocolorrenderer.h>

#include <algorithm>

namespace gpufilter::qgis {
namespace {

using RampItems = QList<QgsColorRampShader::ColorRampItem>;
using Legend = std::unique_ptr<QgsColorRampLegendNodeSettings>;

/// From blue to red, which all common kinds of colour blindness tell apart.
constexpr std::array<QRgb, 7> kDivergingColours{0x1c4f8f, 0x4a8cc2, 0xa9cde3, 0xf6f5f2,
                                                0xf3b895, 0xd3654b, 0x921c28};

/// Lightest in the north-west and darkest in the south-east, so that the relief reads as in a
/// hillshade. Slopes that are equally light are warm on one side and cool on the other.
constexpr std::array<std::pair<const char*, QRgb>, 8> kCompassColours{{{"North", 0xa8cfe0},
                                                                       {"North-east", 0x5f93c9},
                                                                       {"East", 0x52559f},
                                                                       {"South-east", 0x47305c},
                                                                       {"South", 0x8c3f58},
                                                                       {"South-west", 0xcc7a57},
                                                                       {"West", 0xe8bf85},
                                                                       {"North-west", 0xf1eedd}}};

/// Also clears the colour adjustments that an earlier result may have inherited.
void set_plain_renderer(QgsRasterLayer& layer, std::unique_ptr<QgsRasterRenderer> renderer) {
  layer.pipe()->set(new QgsBrightnessContrastFilter);
  layer.pipe()->set(new QgsHueSaturationFilter);
  layer.setRenderer(renderer.release());
}

QString unit_suffix(const QString& unit) {
  if (unit == "degrees") return "°";
  if (unit == "percent") return "%";
  if (unit.startsWith("1/")) return " per " + unit.mid(2);
  return unit.isEmpty() ? unit : ' ' + unit;
}

Legend bar_legend(const QString& unit) {
  // QGIS's own format has six decimals, too few for a curvature.
  auto format = std::make_unique<QgsBasicNumericFormat>();
  format->setRoundingType(QgsBasicNumericFormat::SignificantFigures);
  auto legend = std::make_unique<QgsColorRampLegendNodeSettings>();
  legend->setNumericFormat(format.release());
  legend->setSuffix(unit_suffix(unit));
  return legend;
}

Legend list_legend() {
  auto legend = std::make_unique<QgsColorRampLegendNodeSettings>();
  legend->setUseContinuousLegend(false);
  return legend;
}

QgsContrastEnhancement* new_enhancement(QgsRasterLayer& layer, const Channel& channel) {
  if (channel.band < 1) return nullptr;
  auto* enhancement = new QgsContrastEnhancement(layer.dataProvider()->dataType(channel.band));
  enhancement->setContrastEnhancementAlgorithm(QgsContrastEnhancement::StretchToMinimumMaximum,
                                               false);
  enhancement->setMinimumValue(channel.stretch.low, false);
  enhancement->setMaximumValue(channel.stretch.high);
  return enhancement;
}

/// `items` are in rising order, and there is at least one.
std::unique_ptr<QgsRasterRenderer> ramp_renderer(QgsRasterLayer& layer, int band,
                                                 const RampItems& items, Legend legend) {
  const double low = items.front().value;
  const double high = items.back().value;
  auto ramp = std::make_unique<QgsColorRampShader>(low, high);
  ramp->setColorRampItemList(items);
  // The Symbology page colours by this when the user changes an end.
  ramp->setSourceColorRamp(ramp->createColorRamp());
  ramp->setLegendSettings(legend.release());
  auto shader = std::make_unique<QgsRasterShader>(low, high);
  shader->setRasterShaderFunction(ramp.release());
  auto renderer = std::make_unique<QgsSingleBandPseudoColorRenderer>(layer.dataProvider(), band,
                                                                     shader.release());
  renderer->setClassificationMin(low);
  renderer->setClassificationMax(high);
  return renderer;
}

}  // namespace

Look grey_look(Channel channel, const QString& unit) {
  return [=](QgsRasterLayer& layer) {
    auto renderer = std::make_unique<QgsSingleBandGrayRenderer>(layer.dataProvider(), channel.band);
    renderer->setContrastEnhancement(new_enhancement(layer, channel));
    renderer->setLegendSettings(bar_legend(unit).release());
    set_plain_renderer(layer, std::move(renderer));
  };
}

Look diverging_look(Channel channel, const QString& unit) {
  return [=](QgsRasterLayer& layer) {
    constexpr int kEachSide = kDivergingColours.size() / 2;
    RampItems items;
    for (int place = -kEachSide; const QRgb colour : kDivergingColours) {
      const double value = channel.stretch.high * (static_cast<double>(place++) / kEachSide);
      items.append({value, QColor(colour), QString::number(value, 'g', 3) + unit_suffix(unit)});
    }
    set_plain_renderer(layer, ramp_renderer(layer, channel.band, items, bar_legend(unit)));
  };
}

Look colour_look(const std::array<Channel, 3>& channels) {
  return [=](QgsRasterLayer& layer) {
    const auto& [red, green, blue] = channels;
    set_plain_renderer(layer, std::make_unique<QgsMultiBandColorRenderer>(
                                  layer.dataProvider(), red.band, green.band, blue.band,
                                  new_enhancement(layer, red), new_enhancement(layer, green),
                                  new_enhancement(layer, blue)));
  };
}

Look compass_look(int band) {
  return [=](QgsRasterLayer& layer) {
    RampItems items;
    for (size_t i = 0; i <= kCompassColours.size(); ++i) {
      const auto& [name, colour] = kCompassColours[i % kCompassColours.size()];
      const double bearing = 360.0 * static_cast<double>(i) / kCompassColours.size();
      items.append({bearing, QColor(colour), QString("%1 (%2°)").arg(name).arg(bearing)});
    }
    set_plain_renderer(layer, ramp_renderer(layer, band, items, list_legend()));
  };
}

Look classes_look(int band, std::span<const Category> categories, bool blended) {
  return [=](QgsRasterLayer& layer) {
    QgsPalettedRasterRenderer::ClassData classes;
    for (int code = 1; const auto& [name, colour] : categories) {
      classes.append({static_cast<double>(code++), QColor(colour[0], colour[1], colour[2]),
                      QString::fromStdString(std::string(name))});
    }
    set_plain_renderer(layer, blended ? blending_renderer(layer, band, classes)
                                      : std::make_unique<QgsPalettedRasterRenderer>(
                                            layer.dataProvider(), band, classes));
  };
}

std::unique_ptr<QgsRasterRenderer> blending_renderer(
    QgsRasterLayer& layer, int band, const QgsPalettedRasterRenderer::ClassData& classes) {
  RampItems items;
  for (const auto& one : classes) items.append({one.value, one.color, one.label});
  std::sort(items.begin(), items.end());
  return ramp_renderer(layer, band, items, list_legend());
}

}  // namespace gpufilter::qgis
