// Filters of the shares that values have of a window. `cells` are its valid ones, at least one.
#pragma once

#include <vector>

#include "core/raster/encoding.h"
#include "tests/reference/expected.h"

namespace gpufilter::reference {

[[nodiscard]] Expected entropy_of(const std::vector<Sample>& cells);
[[nodiscard]] Expected simpson_of(const std::vector<Sample>& cells);

/// `classes` are unscaled values.
[[nodiscard]] Expected fraction_of(const std::vector<Sample>& cells, const Encoding& encoding,
                                   const std::vector<double>& classes, Real accuracy);

}  // namespace gpufilter::reference
