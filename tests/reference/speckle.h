// The speckle filters.
#pragma once

#include <span>

#include "tests/reference/surroundings.h"

namespace gpufilter::reference {

/// Unscaled. Only `quegan` has `dates`, and `band` is one of them.
[[nodiscard]] Expected despeckled(Surroundings& band, std::span<const Surroundings> dates,
                                  Place centre);

}  // namespace gpufilter::reference
