// The speckle filters, as Orfeo Toolbox defines them.
#pragma once

#include <cmath>

#include "core/filters/filter.h"
#include "core/system/portable.h"

namespace gpufilter {

/// A window's valid cells, unscaled. `variance` has the divisor n.
struct Spread {
  double n = 0;
  double mean = 0;
  double variance = 0;

  /// Whether the speckle filters have nothing to go by, and give the mean.
  [[nodiscard]] GPUFILTER_HD bool degenerate() const { return n < 2 || mean == 0 || variance == 0; }

  /// Ci², the sample variance over the squared mean.
  [[nodiscard]] GPUFILTER_HD double variation() const {
    return variance * n / ((n - 1) * mean * mean);
  }
};

/// `lee`, `kuan` or `gamma_map`, for a centre of value `c`.
GPUFILTER_HD double despeckle(Kind kind, const Spread& window, double c, double looks) {
  const double m = window.mean;
  if (window.degenerate()) return m;
  const double ci2 = window.variation();
  const double cu2 = 1 / looks;
  if (ci2 <= cu2) return m;

  if (kind == Kind::gamma_map) {
    if (ci2 >= 2 * cu2) return c;
    const double a = (1 + cu2) / (ci2 - cu2);
    const double b = a - looks - 1;
    // Where noise has been subtracted, a cell may be negative, and this with it.
    const double square = b * b * m * m + 4 * a * looks * m * c;
    return (b * m + std::sqrt(square < 0 ? 0 : square)) / (2 * a);
  }
  const double weight = 1 - cu2 / ci2;
  return m + (kind == Kind::kuan ? weight / (1 + cu2) : weight) * (c - m);
}

}  // namespace gpufilter
