// Haralick's measures, from a window's matrices of co-occurring grey levels.
#pragma once

#include <vector>

#include "tests/reference/surroundings.h"

namespace gpufilter::reference {

/// `cells` are the window's valid ones, row by row.
[[nodiscard]] Expected texture_of(const Surroundings& around, const std::vector<Sample>& cells);

}  // namespace gpufilter::reference
