// A long sum whose rounding doesn't grow with its length.
#pragma once

#include <cmath>

#include "core/system/portable.h"

namespace gpufilter::cuda {

/// Call `settle` every few dozen terms. What it can't move exactly stays behind for the next time.
template <class Real>
struct Total {
  Real recent;
  Real settled;

  GPUFILTER_HD void add(Real weight, Real value) { recent = std::fma(weight, value, recent); }

  /// Quicker than `settle`, but turns an infinity into NaN.
  GPUFILTER_HD void settle_finite() {
    const Real before = settled;
    settled += recent;
    recent -= settled - before;
  }

  GPUFILTER_HD void settle() {
    settle_finite();
    if (!std::isfinite(settled)) recent = 0;
  }

  [[nodiscard]] GPUFILTER_HD Real value() const { return settled + recent; }
};

/// Doubles have digits to spare.
template <>
struct Total<double> {
  double recent;

  GPUFILTER_HD void add(double weight, double value) { recent = std::fma(weight, value, recent); }
  GPUFILTER_HD void settle() {}
  [[nodiscard]] GPUFILTER_HD double value() const { return recent; }
};

}  // namespace gpufilter::cuda
