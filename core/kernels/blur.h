// What the Gaussian's kernels share: their weights, and the step from sums to a result.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "core/kernels/finish.h"
#include "core/plan/pass.h"
#include "core/system/portable.h"

namespace gpufilter {

/// Kernels add up this many taps at a time and then add the subtotals, which keeps the rounding of
/// floats within 2e-6 at the largest windows too.
inline constexpr int kTapsPerSubtotal = 64;

/// Gives a kernel its taps. Halved, they keep sums of the largest floats finite.
template <class Real>
std::vector<Real> taps_of(const std::vector<double>& bell) {
  std::vector<Real> taps(bell.size());
  const double least = sizeof(Real) == sizeof(float) ? kLeastFloatWeight : 0;
  std::ranges::transform(bell, taps.begin(),
                         [&](double tap) { return static_cast<Real>(std::max(tap, least) / 2); });
  return taps;
}

/// Σwv and Σw over the stored values of a window's valid cells. Missing cells are handled by
/// convolving the cells' weights (1 or 0) beside their values.
template <class Real>
struct alignas(2 * sizeof(Real)) Blurred {
  Real sum;
  Real weight;

  /// Of one cell, which is NaN if it is missing.
  static GPUFILTER_HD Blurred of(Real value) {
    return std::isnan(value) ? Blurred{0, 0} : Blurred{value, 1};
  }

  /// Rounding can't take the mean of finite values past the largest one.
  [[nodiscard]] GPUFILTER_HD Real mean() const {
    constexpr Real kLargest = std::numeric_limits<Real>::max();
    const Real result = sum / weight;
    if (std::isinf(result) && !std::isinf(sum)) return result > 0 ? kLargest : -kLargest;
    return result;
  }

  /// What formulas are given: the sums with weights that add up to 1.
  [[nodiscard]] GPUFILTER_HD Sums<Real> sums(Real centre, const Scaling& scaling) const {
    return {1, mean(), centre, false, scaling};
  }
};

/// For OneOutput::finish.
struct BlurFinisher {
  template <class Real>
  static GPUFILTER_HD void finish(const Blurred<Real>& window, const Output& output, int x, int y) {
    finish_sums<double>(1, window.mean(), false, output, x, y);
  }
};

}  // namespace gpufilter
