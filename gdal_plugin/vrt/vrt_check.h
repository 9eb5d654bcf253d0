// Refuses the VRTs that an older GDAL would read wrongly, and where it tells a pixel function or
// processing step too little to notice. Our driver, which GDAL asks before its own, reads their
// text.
#pragma once

class GDALOpenInfo;

namespace gpufilter::plugin {

/// Whether this GDAL needs the check, and this is a VRT.
[[nodiscard]] bool needs_vrt_check(const GDALOpenInfo& info);

/// Throws Error. It passes a file of over a megabyte, so that others' mosaics aren't fetched twice.
void check_vrt(GDALOpenInfo& info);

}  // namespace gpufilter::plugin
