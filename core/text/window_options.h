// Turns the options size, radius, shape, inner, kernel and sigma into a Window.
#pragma once

#include <cstdint>
#include <string>

#include "core/raster/window.h"
#include "core/text/filter_spec.h"

namespace gpufilter {

/// Of the first option that is a ground distance; empty if none is.
[[nodiscard]] std::string key_in_metres(const OptionValues& values);

/// Throws Error if the options contradict one another on any raster.
void check_window_options(const FilterInfo& info, const OptionValues& values);

/// A filter with just its window, sigma and ground, for options that passed
/// `check_window_options`. Throws Error if the window is empty or past the filter's limit, or if
/// the filter needs to know more of the ground than there is to know.
[[nodiscard]] Filter sized_filter(const FilterInfo& info, const OptionValues& values,
                                  const Ground& ground);

/// How many cells belong to the window.
[[nodiscard]] int64_t count_cells(const Window& window);

}  // namespace gpufilter
