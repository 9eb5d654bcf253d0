// Where a percentile lies among a window's sorted cells.
#pragma once

#include <cmath>

#include "core/system/portable.h"

namespace gpufilter {

/// A percentile lies `percent` of the way from the value of `rank`, counted from 0, to the next.
struct Quantile {
  int rank = 0;
  double percent = 0;

  /// `n` is at least 1. Percents rather than fractions keep whole values of `q` exact.
  static GPUFILTER_HD Quantile of(double q, int n) {
    if (q == 50) return {(n - 1) / 2, n % 2 == 0 ? 50.0 : 0.0};
    const double position = q * (n - 1);
    const double rank = std::floor(position / 100);
    return {static_cast<int>(rank), std::fmax(position - 100 * rank, 0.0)};
  }
};

}  // namespace gpufilter
