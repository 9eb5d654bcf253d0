// A radar band as the intensities that speckle filters work on, whatever its `values` are.
#pragma once

#include <vector>

#include "tests/reference/surroundings.h"

namespace gpufilter::reference {

struct Intensity {
  Real value = kNan;  ///< NaN for an invalid cell
  Real size = 0;      ///< that rounding is relative to
  int dx = 0;
  int dy = 0;
};

using Intensities = std::vector<Intensity>;

[[nodiscard]] Intensity intensity_at(const Surroundings& band, Place place);

/// A window's valid cells, whatever the nodata policy.
[[nodiscard]] Intensities intensities_in(const Surroundings& band, const Window& window,
                                         Place centre);

/// An intensity as the kind of value that the band holds, unscaled.
[[nodiscard]] Expected as_given(const Surroundings& band, const Expected& intensity);

/// How accurate a mean of the band's intensities is, relative to their largest size.
[[nodiscard]] Real intensity_accuracy(const Surroundings& band);

struct Brightness {
  Real mean = 0;
  Real variance = 0;  ///< with divisor n − 1, and 0 for one cell
  Real size = 0;      ///< the largest
};

/// Of at least one cell.
[[nodiscard]] Brightness brightness_of(const Intensities& cells);

}  // namespace gpufilter::reference
