// The options that the catalogue's filters are put together from.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "core/filters/catalogue.h"

namespace gpufilter {

/// Which window options a filter takes.
enum class WindowOptions : uint8_t { all, kernel_only, none };

/// A filter's options: the numbers in `own` (keys, with spaces between), its window's, and those
/// that every filter has. `filter` brings its limits and flags.
[[nodiscard]] std::vector<OptionInfo> options_for(const FilterInfo& filter, std::string_view own,
                                                  WindowOptions window);

}  // namespace gpufilter
