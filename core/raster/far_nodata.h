// The largest floats, which GDAL's masks take for a nodata value such as netCDF's 9.97e36 although
// valid ones lie between. They are dealt with outside the kernels, which then test one range only.
#pragma once

#include "core/raster/codec.h"
#include "core/raster/tile.h"

namespace gpufilter {

/// For a source: gives those cells the nodata value itself.
void mark_far_nodata(const Codec& codec, const Tile& tile);

/// For a result: moves those cells to the nearest valid value.
void avoid_far_nodata(const Codec& codec, const Tile& tile);

}  // namespace gpufilter
