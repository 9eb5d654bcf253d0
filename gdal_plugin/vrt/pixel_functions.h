// The VRT pixel functions gpu_NAME, one for each filter and alias in the catalogue.
#pragma once

#include <string>
#include <string_view>

namespace gpufilter::plugin {

/// Tells a function the nodata value of its band, which GDAL doesn't.
inline constexpr const char* kBandNodataArgument = "band_nodata";

void register_pixel_functions();

[[nodiscard]] bool is_our_function(std::string_view name);

/// Throws Error with the `problem` of gpu_`name`'s band, and how to write its source.
[[noreturn]] void refuse_sources(const std::string& name, const std::string& problem);

}  // namespace gpufilter::plugin
