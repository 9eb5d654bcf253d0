// Puts the panel's files on the map without reading a cell.
// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <QString>

class QgsRasterLayer;

namespace gpufilter::qgis {

/// A new layer in the project, above `below` or else at the top. It has yet to be styled.
/// Both functions throw Error if QGIS can't open the file.
QgsRasterLayer& add_layer_above(const QgsRasterLayer* below, const QString& path,
                                const QString& name);

/// Keeps the layer's style and CRS.
void point_layer_at(QgsRasterLayer& layer, const QString& path, const QString& name);

}  // namespace gpufilter::qgis
