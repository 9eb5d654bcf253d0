// The VRT pixel functions gpu_NAME, one for each filter and alias in the catalogue.
#pragma once

namespace gpufilter::plugin {

/// Tells a function the nodata value of its band, which GDAL doesn't.
inline constexpr const char* kBandNodataArgument = "band_nodata";

void register_pixel_functions();

}  // namespace gpufilter::plugin
