// What an input layer lends to its results.
// SPDX-License-Identifier: GPL-2.0-or-later
#include "qgis_plugin/style/input_style.h"

#include <qgsmultibandcolorrenderer.h>
#include <qgsrasterdataprovider.h>
#include <qgsrasterlayer.h>

#include <QDomDocument>

#include "qgis_plugin/style/result_style.h"

namespace gpufilter::qgis {
namespace {

QString symbology_of(const QgsMapLayer& layer) {
  QDomDocument document;
  QDomElement all = document.createElement("all");
  QString error;
  layer.writeSymbology(all, document, error, QgsReadWriteContext(), QgsMapLayer::Symbology);
  document.appendChild(document.createElement("qgis")).appendChild(all.firstChildElement("pipe"));
  return document.toString();
}

}  // namespace

InputStyle InputStyle::of(const QgsRasterLayer& layer) {
  InputStyle style{.name = layer.name(),
                   .named_for_filters = layer.customProperty(kFilterProperty).isValid() &&
                                        layer.name().contains(": ")};
  const QgsRasterDataProvider* provider = layer.dataProvider();
  if (!layer.isValid() || provider == nullptr) return style;
  for (int band = 1; band <= provider->bandCount(); ++band) {
    style.bands.push_back(
        {provider->dataType(band),
         provider->colorInterpretation(band) == Qgis::RasterColorInterpretation::AlphaBand});
    if (provider->sourceHasNoDataValue(band) && provider->useSourceNoDataValue(band)) {
      style.bands.back().nodata = provider->sourceNoDataValue(band);
    }
  }
  const QgsRasterRenderer* renderer = layer.renderer();
  if (renderer == nullptr) return style;
  for (const int band : renderer->usesBands()) {
    if (band > 0) style.shown.push_back(band);
  }
  if (const auto* colour = dynamic_cast<const QgsMultiBandColorRenderer*>(renderer)) {
    style.channels = {colour->redBand(), colour->greenBand(), colour->blueBand()};
  }
  style.symbology = symbology_of(layer);
  return style;
}

}  // namespace gpufilter::qgis
