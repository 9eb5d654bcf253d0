// The sizes of a filtered dataset's blocks and batches.
#pragma once

#include "core/raster/geometry.h"
#include "gdal_plugin/pipeline/batch.h"

namespace gpufilter::plugin {

[[nodiscard]] Size block_size(const Engine& engine);

/// Whole blocks. It depends on the device, so that must have been chosen.
[[nodiscard]] Size batch_size(const Engine& engine, Size block);

}  // namespace gpufilter::plugin
