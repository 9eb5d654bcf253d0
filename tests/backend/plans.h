// Plans over a test's bands. The first band is filtered. `with=N` and `BN` are the Nth, except that
// band 1 is the filter's own input; the dates are that input and all the other bands.
#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "core/plan/plan.h"
#include "tests/backend/samples.h"
#include "tests/reference/expected.h"

namespace gpufilter::test {

using Bands = std::vector<Raster>;

/// `source` and, if any of the filters takes more, two seeded bands that depend only on its size.
[[nodiscard]] Bands bands_for(const std::vector<Filter>& filters, const Raster& source);

/// The bands may be crops of a larger `raster`.
[[nodiscard]] Plan chained(const std::vector<Filter>& chain, const Bands& bands, Size raster = {});

/// One result for each filter.
[[nodiscard]] Plan side_by_side(const std::vector<Filter>& filters, const Bands& bands);

[[nodiscard]] std::vector<Filter> stack_of(std::string_view text,
                                           const Ground& ground = Ground::projected(10, 10));

/// As `reference::mismatches`, for the inputs that these plans give the filter.
[[nodiscard]] std::string faults_in(const Raster& result, const Filter& filter, const Bands& bands,
                                    int64_t most_cells = std::numeric_limits<int64_t>::max(),
                                    Size raster = {});

/// What that holds the cells of `rect` to, row by row.
[[nodiscard]] std::vector<reference::Expected> expected_of(const Filter& filter, const Bands& bands,
                                                           const Rect& rect);

}  // namespace gpufilter::test
