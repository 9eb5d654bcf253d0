// Puts the panel's files on the map without reading a cell.
// SPDX-License-Identifier: GPL-2.0-or-later
#include "qgis_plugin/panel/result_layers.h"

#include <qgslayertree.h>
#include <qgsproject.h>
#include <qgsrasterlayer.h>
#include <qgssinglebandgrayrenderer.h>

#include <memory>

#include "core/system/error.h"

namespace gpufilter::qgis {

QgsRasterLayer& add_layer_above(const QgsRasterLayer* below, const QString& path,
                                const QString& name) {
  QgsProject& project = *QgsProject::instance();
  // A layer that is opened with no style computes statistics for one.
  auto layer = std::make_unique<QgsRasterLayer>();
  layer->setRenderer(new QgsSingleBandGrayRenderer(nullptr, 1));
  if (below != nullptr) layer->setCrs(below->crs());
  point_layer_at(*layer, path, name);
  QgsRasterLayer& added = *layer;
  project.addMapLayer(layer.release(), /*addToLegend=*/false);

  QgsLayerTreeGroup* group = project.layerTreeRoot();
  QgsLayerTreeLayer* node = below != nullptr ? group->findLayer(below->id()) : nullptr;
  if (node != nullptr && !node->parent()->isVisible()) node = nullptr;  // a hidden group
  if (node != nullptr) group = QgsLayerTree::toGroup(node->parent());
  group->insertLayer(node != nullptr ? static_cast<int>(group->children().indexOf(node)) : 0,
                     &added);
  return added;
}

void point_layer_at(QgsRasterLayer& layer, const QString& path, const QString& name) {
  const QgsCoordinateReferenceSystem crs = layer.crs();
  const QgsDataProvider::ProviderOptions options{QgsProject::instance()->transformContext()};
  layer.setDataSource(path, name, "gdal", options, /*loadDefaultStyleFlag=*/false);
  if (!layer.isValid()) throw Error(("QGIS can't open " + path).toStdString());
  if (crs.isValid()) layer.setCrs(crs);
}

}  // namespace gpufilter::qgis
