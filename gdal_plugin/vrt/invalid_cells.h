// Hands a filtered band's invalid cells to a VRT that marks them with another value.
#pragma once

#include "gdal_plugin/dataset/request.h"

namespace gpufilter::plugin {

[[nodiscard]] bool has_nodata(GDALRasterBand& band, double value);

/// For a request that has just read `band`: writes `marker` wherever the band's mask is 0.
void mark_invalid_cells(GDALRasterBand& band, const Request& request, double marker);

}  // namespace gpufilter::plugin
