// Gives a layer another file, or the same one afresh, without losing what the user has set.
// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <QString>
#include <memory>

class QgsRasterLayer;

namespace gpufilter::qgis {

/// On the layer's thread. It keeps the style, the metadata, an assigned CRS and NoData settings.
void reopen_layer(QgsRasterLayer& layer, const QString& source);

/// A layer that is yet to be styled. QGIS's own way of opening one computes its statistics.
[[nodiscard]] std::unique_ptr<QgsRasterLayer> open_unstyled(const QString& source);

}  // namespace gpufilter::qgis
