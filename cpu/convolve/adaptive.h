// Means whose weights depend on the values, for a row of windows with no missing cell.
// A window that has one, or an infinity, gives a result that is not finite.
#pragma once

#include <span>

#include "core/raster/codec.h"

namespace gpufilter::cpu {

/// `count` windows side by side. The first has its cells at `cells[i][skip]`. All rows, and the
/// results, need kOverhang.
struct Taps {
  std::span<const double* const> cells;
  const double* factors = nullptr;  ///< one for each cell
  int skip = 0;
  int count = 0;
};

/// The factors are the Gaussian's weights. `per_step` turns stored differences into sigmas.
void bilateral_means(const Taps& taps, const double* centres, double per_step, double* out);

/// The factors are distances from the centre.
void frost_means(const Taps& taps, const Codec& codec, double damping, double* out);

}  // namespace gpufilter::cpu
