// What the Gaussian's kernels share: their precision, and the step from sums to a result.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "core/plan/pass.h"
#include "core/raster/sink.h"
#include "core/system/portable.h"

namespace gpufilter {

/// Kernels add up this many taps at a time and then add the subtotals, which keeps the rounding of
/// floats within 2e-6 at the largest windows too.
inline constexpr int kTapsPerSubtotal = 64;

/// Whether floats are precise enough, and have the range for the smallest weight.
inline bool blurs_in_float(const Pass& pass) {
  constexpr double kLeastWeight = 1e-18;
  const bool amplifies =
      pass.filter.kind == Kind::unsharp && std::abs(pass.filter.parameters.amount) > 1.5;
  return fits_float32(pass.source.type) && fits_float32(pass.result.type) && !amplifies &&
         !pass.source.scaled() && pass.bell_x.front() * pass.bell_y.front() > kLeastWeight;
}

/// Gives a kernel its taps. Halved, they keep sums of the largest floats finite.
template <class Real>
std::vector<Real> taps_of(const std::vector<double>& bell) {
  std::vector<Real> taps(bell.size());
  std::ranges::transform(bell, taps.begin(), [](double tap) { return static_cast<Real>(tap / 2); });
  return taps;
}

struct BlurFinish {
  Kind kind = Kind::gaussian;
  double amount = 1;

  /// The unscaled result, from Σwv and Σw over the stored values of the valid cells, and the
  /// centre's stored value, which `gaussian` doesn't need.
  template <class Real>
  [[nodiscard]] GPUFILTER_HD Real value(Real sum, Real weight, Real own, const Codec& codec) const {
    constexpr Real kLargest = std::numeric_limits<Real>::max();
    Real result = sum / weight;
    if (std::isinf(result) && !std::isinf(sum)) result = result > 0 ? kLargest : -kLargest;
    if (kind != Kind::gaussian) {
      result = own - result;
      if (kind == Kind::unsharp) result = own + static_cast<Real>(amount) * result;
    }
    if constexpr (sizeof(Real) == sizeof(double)) {
      result = kind == Kind::highpass ? result * codec.scale : codec.unscale(result);
    }
    return result;
  }

  /// Stores that result. The cell is not settled.
  template <class Real>
  GPUFILTER_HD void operator()(Real sum, Real weight, const Sink& sink, int x, int y) const {
    const Real own = kind == Kind::gaussian ? 0 : sink.centre.raw<Real>(x, y);
    sink.store(x, y, value(sum, weight, own, sink.centre.codec));
  }
};

}  // namespace gpufilter
