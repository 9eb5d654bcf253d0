// The speckle filters that choose among their window's cells. Results are intensities.
#pragma once

#include "tests/reference/surroundings.h"

namespace gpufilter::reference {

[[nodiscard]] Expected refined_lee_at(const Surroundings& band, Place centre);
[[nodiscard]] Expected lee_sigma_at(const Surroundings& band, const Window& window, Place centre);

}  // namespace gpufilter::reference
