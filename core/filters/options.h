// The options that the catalogue's filters are put together from.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/filters/catalogue.h"

namespace gpufilter {

/// A filter's options: its `own`, its window's, and those that every filter has. `filter` brings
/// its limits and flags.
[[nodiscard]] std::vector<OptionInfo> options_for(const FilterInfo& filter,
                                                  std::span<const OwnOption* const> own);

}  // namespace gpufilter
