// What a window does about invalid cells, and about those beyond the raster.
#pragma once

#include <cstdint>

namespace gpufilter {

enum class NodataPolicy : uint8_t { ignore, propagate, fill, holes };
enum class EdgePolicy : uint8_t { ignore, nearest, reflect, wrap };

}  // namespace gpufilter
