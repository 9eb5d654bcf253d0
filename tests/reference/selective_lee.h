// The speckle filters that choose among their window's cells. Results are intensities.
#pragma once

#include "tests/reference/surroundings.h"

namespace gpufilter::reference {

[[nodiscard]] Expected refined_lee_at(const Surroundings& band, Place centre);
[[nodiscard]] Expected lee_sigma_at(const Surroundings& band, const Window& window, Place centre);

/// Whether the centre is above `lee_sigma`'s `bright`, and is or touches a target. Each value is
/// first raised by the share `doubt` of its magnitude.
[[nodiscard]] bool is_kept_bright(const Surroundings& band, Place centre, Real doubt);

}  // namespace gpufilter::reference
