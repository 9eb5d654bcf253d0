// Puts one of the panel's files on the map.
// SPDX-License-Identifier: GPL-2.0-or-later
#include "qgis_plugin/panel/placing.h"

#include <qgslayertree.h>
#include <qgsproject.h>
#include <qgsrasterlayer.h>

#include <memory>

#include "core/system/error.h"
#include "qgis_plugin/layers/reopening.h"

namespace gpufilter::qgis {

QgsRasterLayer& add_layer_above(const QgsRasterLayer* below, const QString& path,
                                const QString& name) {
  QgsProject& project = *QgsProject::instance();
  std::unique_ptr<QgsRasterLayer> layer = open_unstyled(path);
  if (!layer->isValid()) throw Error(("QGIS can't open " + path).toStdString());
  layer->setName(name);
  if (below != nullptr) layer->setCrs(below->crs());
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

}  // namespace gpufilter::qgis
