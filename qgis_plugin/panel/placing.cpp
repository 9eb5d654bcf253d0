// Puts one of the panel's files on the map.
// SPDX-License-Identifier: GPL-2.0-or-later
#include "qgis_plugin/panel/placing.h"

#include <qgslayertree.h>
#include <qgsproject.h>
#include <qgsrasterlayer.h>

#include <algorithm>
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
  const auto place = node != nullptr ? group->children().indexOf(node) : 0;
  QgsLayerTreeLayer* own = group->insertLayer(static_cast<int>(place), &added);
  own->setItemVisibilityChecked(true);  // a mutually exclusive group has unticked it

  if (QgsLayerTree& tree = *project.layerTreeRoot(); tree.hasCustomLayerOrder()) {
    QList<QgsMapLayer*> order = tree.customLayerOrder();
    order.removeAll(&added);
    const auto next = std::find(order.begin(), order.end(), below);
    order.insert(next != order.end() ? next : order.begin(), &added);
    tree.setCustomLayerOrder(order);
  }
  return added;
}

}  // namespace gpufilter::qgis
