// Reads and checks the options size, radius, shape, inner, kernel and sigma.
#pragma once

#include <cstdint>
#include <string>

#include "core/raster/window.h"
#include "core/text/filter_spec.h"

namespace gpufilter {

[[nodiscard]] Shape shape_of(const OptionValues& values);

/// `key=value`, for messages.
[[nodiscard]] std::string as_given(const OptionValues& values, const std::string& key);

/// Of the first option that is a ground distance; empty if none is.
[[nodiscard]] std::string key_in_metres(const OptionValues& values);

/// Throws Error if the options contradict one another on any raster.
void check_window_options(const FilterInfo& info, const OptionValues& values);

/// How many cells belong to the window.
[[nodiscard]] int64_t count_cells(const Window& window);

}  // namespace gpufilter
