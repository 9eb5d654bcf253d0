// The pointwise step that gives a plane's cells another encoding.
#pragma once

#include <cstdint>

#include "core/raster/sink.h"

namespace gpufilter {

struct Convert {
  Sink sink;

  GPUFILTER_HD void operator()(int x, int y) const {
    const auto cell = sink.centre.inside<uint64_t>(x, y);
    cell.valid ? sink.store_source(x, y, cell.bits) : sink.store_invalid(x, y);
  }
};

}  // namespace gpufilter
