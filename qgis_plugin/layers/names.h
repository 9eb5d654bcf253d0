// The file inside a dataset name, and its kind.
// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <QString>

#include "gdal_plugin/support/xml.h"

namespace gpufilter::qgis {

/// The file in a name such as NETCDF:"sst.nc":sst or GPUFILTER:mean:in.tif; else the name itself.
[[nodiscard]] QString path_in(const QString& name);

/// `name` with the file in it replaced by `path`.
[[nodiscard]] QString with_path(const QString& name, const QString& path);

/// The dataset that an element of the VRT at `vrt_path` names, with a relative path made absolute.
[[nodiscard]] QString resolved_name(const plugin::SourceElement& source, const QString& vrt_path);

[[nodiscard]] bool is_vrt(const QString& path);

/// Whether it is a .gdalg.json file, which holds a `gdal` command line.
[[nodiscard]] bool is_command(const QString& path);

}  // namespace gpufilter::qgis
