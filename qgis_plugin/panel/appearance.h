// How a layer looks, for the layer that takes its place.
// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <qgsrasterrange.h>

#include <QDomDocument>
#include <QPainter>
#include <QVariantMap>
#include <vector>

class QgsRasterLayer;

namespace gpufilter::qgis {

/// Its symbology, the NoData values added to it, and what it says of its filters.
class Appearance {
 public:
  explicit Appearance(const QgsRasterLayer& layer);

  void give_to(QgsRasterLayer& layer) const;

 private:
  QDomDocument symbology_;
  QPainter::CompositionMode blending_;
  std::vector<QgsRasterRangeList> nodata_;
  QVariantMap properties_;
};

}  // namespace gpufilter::qgis
