// Turns the options size, radius, shape, inner, kernel and sigma into a Window.
#pragma once

#include <cstdint>
#include <optional>

#include "core/raster/window.h"
#include "core/text/filter_spec.h"

namespace gpufilter {

/// Throws Error if the options contradict one another on any raster.
void check_window_options(const FilterInfo& info, const OptionValues& values);

/// For options that passed `check_window_options`. Throws Error if the window is empty or past the
/// filter's limit, or if it needs a cell size and has none.
[[nodiscard]] Window make_window(const FilterInfo& info, const OptionValues& values,
                                 std::optional<CellSize> cell);

/// How many cells belong to the window.
[[nodiscard]] int64_t count_cells(const Window& window);

}  // namespace gpufilter
