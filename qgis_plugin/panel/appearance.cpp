// How a layer looks, for the layer that takes its place.
// SPDX-License-Identifier: GPL-2.0-or-later
#include "qgis_plugin/panel/appearance.h"

#include <qgsrasterdataprovider.h>
#include <qgsrasterlayer.h>

#include "qgis_plugin/style/result_style.h"

namespace gpufilter::qgis {

Appearance::Appearance(const QgsRasterLayer& layer) : blending_(layer.blendMode()) {
  QString error;
  QDomNode root = symbology_.appendChild(symbology_.createElement("qgis"));
  static_cast<const QgsMapLayer&>(layer).writeSymbology(root, symbology_, error, {},
                                                        QgsMapLayer::Symbology);
  for (int band = 1; band <= layer.bandCount(); ++band) {
    nodata_.push_back(layer.dataProvider()->userNoDataValues(band));
  }
  for (const char* key : {kFilterProperty, kInputProperty, kStretchProperty}) {
    properties_[key] = layer.customProperty(key, "");
  }
}

void Appearance::give_to(QgsRasterLayer& layer) const {
  QString error;
  QgsReadWriteContext context;
  static_cast<QgsMapLayer&>(layer).readSymbology(symbology_.documentElement(), error, context,
                                                 QgsMapLayer::Symbology);
  layer.setBlendMode(blending_);
  for (int band = 1; band <= layer.bandCount() && band <= std::ssize(nodata_); ++band) {
    layer.dataProvider()->setUserNoDataValue(band, nodata_[band - 1]);
  }
  for (const QString& key : properties_.keys()) layer.setCustomProperty(key, properties_[key]);
  layer.triggerRepaint();
}

}  // namespace gpufilter::qgis
