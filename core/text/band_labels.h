// What a stack's filters add to the names of their bands.
#pragma once

#include <string>
#include <vector>

#include "core/text/stack.h"

namespace gpufilter {

/// One for each of the stack's filters, such as `stddev_7`, `dev_300m`, `slope_degrees_3` or
/// `percentile_q90_5x3`. Where that would be the same for several, the options in which they differ
/// follow.
[[nodiscard]] std::vector<std::string> band_labels(const Stack& stack, const Ground& ground);

}  // namespace gpufilter
