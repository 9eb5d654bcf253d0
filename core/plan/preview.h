// The filter that stands in for another on a reduced copy of the source.
#pragma once

#include "core/filters/filter.h"

namespace gpufilter {

/// Whether the stand-in can mean what the filter does: its result is a level of the source, or its
/// window still covers the same ground. Whether it does depends on the raster too.
[[nodiscard]] bool survives_scaling(const Filter& filter, double factor_x, double factor_y);

/// The filter for an overview whose cells are `factor_x` by `factor_y` source cells (both >= 1).
/// The window covers about the same ground, but a side of 3 or more stays at least 3. Sigma
/// shrinks with it, and `Filter::gain` makes sums and counts comparable. A window that varies by
/// row becomes the middle row's.
[[nodiscard]] Filter scale_for_preview(const Filter& filter, double factor_x, double factor_y);

}  // namespace gpufilter
