// The file inside a dataset name, and its kind.
// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <QString>

namespace gpufilter::qgis {

/// The file in a name such as NETCDF:"sst.nc":sst or GPUFILTER:mean:in.tif; else the name itself.
[[nodiscard]] QString path_in(const QString& name);

/// The same name, of another file.
[[nodiscard]] QString with_path(const QString& name, const QString& path);

[[nodiscard]] bool is_vrt(const QString& path);

/// Whether it is named as a stored command line of GDAL's.
[[nodiscard]] bool is_command(const QString& path);

}  // namespace gpufilter::qgis
