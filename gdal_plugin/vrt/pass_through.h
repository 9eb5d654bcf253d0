// GPUFILTER:source:, the source unchanged, which notes each read for the function that follows.
#pragma once

#include <memory>
#include <string>

class GDALDataset;

namespace gpufilter::plugin {

/// The width of a processed VRT's blocks. GDAL copies wide blocks faster than square ones, but a
/// small window costs a whole block.
inline constexpr int kProcessedBlockWidth = 1024;

/// It has no overviews: a processing step would be run on them as if they were the source.
[[nodiscard]] std::unique_ptr<GDALDataset> open_pass_through(const std::string& source_name);

}  // namespace gpufilter::plugin
