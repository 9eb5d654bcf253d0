// Measure::adaptive_mean for a row of windows with no missing cell.
#pragma once

#include <vector>

#include "core/kernels/formula.h"
#include "core/raster/codec.h"

namespace gpufilter::cpu {

/// The cells of a job's first window, in rows of stored values that have kOverhang.
struct Taps {
  const double* centre = nullptr;
  std::vector<const double*> cells;
  std::vector<double> weights;
  std::vector<double> distances;
  double total_weight = 0;
};

/// Unscaled results for `count` windows side by side, from `skip` cells after the first. One with a
/// missing cell, an infinity or vanishing weights is not finite. `out` needs kOverhang.
void adaptive_means(const Formula& formula, const Scaling& scaling, const Taps& taps, int skip,
                    int count, double* out);

}  // namespace gpufilter::cpu
