// Rewrites a filtered band's invalid cells for a VRT whose nodata value differs from the band's.
#pragma once

#include "gdal_plugin/dataset/request.h"

namespace gpufilter::plugin {

[[nodiscard]] bool has_nodata(GDALRasterBand& band, double value);

/// For a request that has just read `band`: writes `marker` wherever the band's mask is 0.
void mark_invalid_cells(GDALRasterBand& band, const Request& request, double marker);

}  // namespace gpufilter::plugin
