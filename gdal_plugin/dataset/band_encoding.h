// Reads the Encoding of a GDAL band.
#pragma once

#include <optional>

#include "core/raster/encoding.h"

class GDALRasterBand;

namespace gpufilter::plugin {

/// Its type, nodata value, scale and offset. Throws Error for a band that can't be filtered.
[[nodiscard]] Encoding encoding_of(GDALRasterBand& band);

/// The nodata value as the band declares it, whether or not a cell can hold it.
[[nodiscard]] std::optional<double> declared_nodata(GDALRasterBand& band);

}  // namespace gpufilter::plugin
