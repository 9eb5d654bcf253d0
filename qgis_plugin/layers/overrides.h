// A VRT that gives GDAL a layer's open options, CRS and nodata values.
// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <QString>

#include "qgis_plugin/layers/layer_source.h"

namespace gpufilter::qgis {

/// Throws Error.
void write_overrides(const LayerSource& source, const QString& vrt_path);

}  // namespace gpufilter::qgis
