// Follows a dataset through VRTs and .gdalg.json files to all that it reads.
// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <QString>

namespace gpufilter::qgis {

// These go by the files' text, so inputs may be missing. `name` itself counts as read.

/// Whether it reads a filtered dataset.
[[nodiscard]] bool needs_plugin(const QString& name);

[[nodiscard]] bool reads_file(const QString& name, const QString& file);

/// A local file that it reads and that is gone; else empty. GDAL opens a VRT all the same.
[[nodiscard]] QString missing_file(const QString& name);

}  // namespace gpufilter::qgis
