// Puts one of the panel's files on the map.
// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <QString>

class QgsRasterLayer;

namespace gpufilter::qgis {

/// A new layer with the CRS of `below`, above it or else at the top. It has yet to be styled, and
/// no cell is read. Throws Error if QGIS can't open the file.
QgsRasterLayer& add_layer_above(const QgsRasterLayer* below, const QString& path,
                                const QString& name);

}  // namespace gpufilter::qgis
