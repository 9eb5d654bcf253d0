// Gives a layer another file, or the same one afresh, without losing what the user has set.
// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <QString>

class QgsRasterLayer;

namespace gpufilter::qgis {

/// On the layer's thread. It keeps the style, the metadata, an assigned CRS and NoData settings.
void reopen_layer(QgsRasterLayer& layer, const QString& source);

}  // namespace gpufilter::qgis
