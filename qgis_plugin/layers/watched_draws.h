// Lets QGIS cancel its draws of filtered layers, which it can't do for GDAL's layers by itself.
// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <QString>

class QObject;
class QgsProject;
class QgsRasterLayer;

namespace gpufilter::qgis {

/// For each layer that is in the project, or is added while `context` lives.
void watch_draws(QgsProject& project, const QObject& context);

/// The device that computed the layer's last draw, and why. Empty if there was none.
[[nodiscard]] QString device_that_drew(QgsRasterLayer& layer);

}  // namespace gpufilter::qgis
