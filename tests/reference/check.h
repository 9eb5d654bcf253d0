// Compares results with the reference, at the accuracy that the filters promise.
#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <string>

#include "core/filters/filter.h"
#include "core/raster/encoding.h"
#include "core/raster/tile.h"
#include "tests/reference/reference.h"

namespace gpufilter::reference {

/// Empty if `result` is right in value, validity and mask; else a report of its first few wrong
/// cells. Past `most_cells` it checks a fixed sample: corners, cells on the sides, and inner ones.
/// `others` are the second input, all the dates with `source` among them, or a formula's bands.
[[nodiscard]] std::string mismatches(const Filter& filter, const Band& source,
                                     const ConstTile& result,
                                     int64_t most_cells = std::numeric_limits<int64_t>::max(),
                                     std::span<const Band> others = {});

/// Empty if `actual` has the same bits and mask as that part of `expected`; else a report.
[[nodiscard]] std::string differences(const ConstTile& expected, const ConstTile& actual);

[[nodiscard]] std::string describe(const Filter& filter);
[[nodiscard]] std::string describe(const Encoding& encoding);
[[nodiscard]] std::string describe(const Rect& rect);

}  // namespace gpufilter::reference
