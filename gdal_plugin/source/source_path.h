// Tells GDAL which part of a GPUFILTER: name is a path, so that it can be relative to a VRT.
#pragma once

#include <array>
#include <string_view>

struct GDALSubdatasetInfo;

namespace gpufilter::plugin {

inline constexpr std::array<std::string_view, 5> kArchivePrefixes{
    "/vsizip/", "/vsigzip/", "/vsitar/", "/vsi7z/", "/vsirar/"};

/// A driver's pfnGetSubdatasetInfoFunc: null unless the name is ours and holds a path.
[[nodiscard]] GDALSubdatasetInfo* describe_source_path(const char* name);

}  // namespace gpufilter::plugin
