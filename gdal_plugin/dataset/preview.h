// What a dataset's overviews hold. They show the quantity that the full result does.
#pragma once

#include <memory>
#include <vector>

#include "gdal_plugin/pipeline/engine.h"

namespace gpufilter::plugin {

/// Halves the raster until it fits in a block.
[[nodiscard]] std::vector<Size> preview_sizes(Size full);

/// Whether a raster is so small that it may as well be drawn whole, and all smaller overviews be
/// sampled from it.
[[nodiscard]] bool fits_a_screen(Size size);

/// The engine for an overview. That is `exact`, which samples, unless it would be slow and scaled
/// filters on a reduced source agree with it at places all over the raster.
[[nodiscard]] std::shared_ptr<const Engine> preview_engine(std::shared_ptr<const Engine> exact);

}  // namespace gpufilter::plugin
