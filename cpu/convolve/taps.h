// A window as a list of cells and weights, for kernels that visit each in a row of windows.
//
// They add up each cell's rise above an origin, which is a valid cell of the window. So a flat
// window gives its exact answer, and floats keep the digits of small relief on high ground.
#pragma once

#include <vector>

#include "core/plan/pass.h"

namespace gpufilter::cpu {

template <class Real>
struct Tap {
  int column = 0;  ///< from the window's top left corner
  int row = 0;
  Real weight = 0;    ///< in Taps::unit
  Real distance = 0;  ///< from the centre
};

/// `Real` is `float` only where `floats_serve`.
template <class Real>
struct Taps {
  explicit Taps(const Pass& pass);

  std::vector<Tap<Real>> cells;  ///< the centre if the window holds it, and then row by row
  Tap<Real> centre;
  /// A power of two. It makes floats' weights so large that no product with a rise underflows.
  double unit = 1;
  double total_weight = 0;
  bool missing_is_centre = false;
  /// Whether a window may have a result when its first cell is missing.
  bool seeks_origin = false;
};

[[nodiscard]] bool floats_serve(const Pass& pass);

/// The rows that some windows side by side reach, from the first one's top left corner. They hold
/// stored values, with NaN for the missing, and have kOverhang.
template <class Real>
struct WindowRows {
  const Real* const* rows = nullptr;

  [[nodiscard]] const Real* at(const Tap<Real>& tap, int x) const {
    return rows[tap.row] + tap.column + x;
  }
};

/// What the kernels find for a row of windows. All have kOverhang.
template <class Real>
struct Rises {
  Real* origins = nullptr;  ///< NaN for a window that has no result
  /// Not finite for a window that this arithmetic can't serve, such as one with an infinity.
  Real* rises = nullptr;
  Real* weights = nullptr;  ///< of the valid cells, in Taps::unit; NaN for Taps::total_weight
};

}  // namespace gpufilter::cpu
