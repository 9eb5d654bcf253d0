// Tells which datasets can't be read without our GDAL plugin.
// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <QString>

namespace gpufilter::qgis {

/// Whether it is a filtered dataset, or a VRT or .gdalg.json file that reads one, however
/// indirectly. It goes by their text, so their inputs may be missing.
[[nodiscard]] bool needs_plugin(const QString& name);

}  // namespace gpufilter::qgis
