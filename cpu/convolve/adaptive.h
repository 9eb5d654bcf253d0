// Measure::adaptive_mean for a row of windows.
#pragma once

#include "core/kernels/formula.h"
#include "core/raster/codec.h"
#include "cpu/convolve/taps.h"

namespace gpufilter::cpu {

/// Finds how far each window's mean lies above its origin, in stored values, and leaves `weights`
/// alone. Returns true only if all the rises are finite, which vanishing weights also prevent.
template <class Real>
[[nodiscard]] bool adaptive_rises(const Formula& formula, const Scaling& scaling,
                                  const Taps<Real>& taps, WindowRows<Real> windows, int count,
                                  const Rises<Real>& out);

}  // namespace gpufilter::cpu
