// Slope, aspect, hillshade and curvature, from the surface fitted to a window.
#pragma once

#include <vector>

#include "tests/reference/fit.h"
#include "tests/reference/surroundings.h"

namespace gpufilter::reference {

class Surface {
 public:
  explicit Surface(Surroundings& around) : around_(around) {}

  [[nodiscard]] Expected at(Place centre);

 private:
  [[nodiscard]] Expected slope(const Derivatives& ground) const;
  [[nodiscard]] Expected aspect(const Derivatives& ground) const;
  [[nodiscard]] Expected hillshade(const Derivatives& ground) const;
  [[nodiscard]] Expected curvature(const Derivatives& ground, const Derivatives& per_cell) const;

  Surroundings& around_;
  Fit fit_;
  std::vector<Sample> cells_;
};

}  // namespace gpufilter::reference
