// Writes the results that need no window, a row at a time.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/raster/sink.h"
#include "cpu/cells/span.h"

namespace gpufilter::cpu {

/// As `Sink::policy_decides` does for each cell. The cells that the nodata policy doesn't decide
/// are kept.
void apply_nodata_policy(const Sink& sink, Span span);

/// Does nothing for a Sink that has no mask.
inline void fill_mask(const Sink& sink, Span span, uint8_t validity) {
  if (sink.mask == nullptr) return;
  std::fill_n(sink.mask + span.y * sink.pitch + span.x, span.count, validity);
}

void store_invalid(const Sink& sink, const Rect& rect);
/// Only where `marks` isn't 0.
void store_invalid(const Sink& sink, Span span, const uint8_t* marks);

}  // namespace gpufilter::cpu
