// Turns a filter's options into its window on some ground.
#pragma once

#include "core/filters/filter.h"
#include "core/text/option_value.h"

namespace gpufilter {

/// A filter with just its window, sigma and ground, for options that passed
/// `check_window_options`. Throws Error if the window is empty or past the filter's limit, or if
/// the filter needs to know more of the ground than there is to know.
[[nodiscard]] Filter sized_filter(const FilterInfo& info, const OptionValues& values,
                                  const Ground& ground);

}  // namespace gpufilter
