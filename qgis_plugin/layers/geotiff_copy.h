// Copies a dataset's cells into a GeoTIFF that any GDAL reads.
// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <QString>
#include <QStringList>

#include "qgis_plugin/layers/gdal_calls.h"

namespace gpufilter::qgis {

/// For the GeoTIFFs whose creation options the user doesn't give.
inline QStringList geotiff_options() {
  return {"TILED=YES", "COMPRESS=DEFLATE", "BIGTIFF=IF_SAFER"};
}

/// Tiled and compressed, with overviews made from the exact cells. What a TIFF can't hold goes in
/// side files, whose names start with `path`. Throws Error, and then leaves what it had written.
void copy_to_geotiff(const QString& name, const QStringList& open_options, const QString& path,
                     const Progress& progress);

}  // namespace gpufilter::qgis
