// The Gaussian of a circle or annulus, as steps whose cost grows with its radius and not its area.
//
// A weight is a row's times a column's, so the weighted sum down a column of the raster serves
// every window that has a column of that height there. Going from the rim to the middle, each of a
// circle's columns is the one before and a few more cells.
#pragma once

#include <vector>

#include "core/plan/pass.h"

namespace gpufilter {

/// Adds some rows to the column sums, and then two of those to each window.
struct RoundStep {
  bool restarts = false;  ///< whether the sums start again from nothing
  int nearest = 0;        ///< the rows, as distances from the centre's, above and below it
  int farthest = -1;
  int dx = 0;  ///< the columns, to the left and right
};

/// The first step restarts.
[[nodiscard]] std::vector<RoundStep> round_steps(const Pass& pass);

}  // namespace gpufilter
