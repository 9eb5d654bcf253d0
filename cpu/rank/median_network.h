// Medians of small squares, a vector of windows at a time.
#pragma once

#include "core/raster/matrix.h"

namespace gpufilter::cpu {

/// The next size would keep most of its values outside the registers, and take long to compile.
inline constexpr int kLargestNetworkSide = 7;

/// The bytes in the widest vector.
inline constexpr int kNetworkBytes = 64;

/// Fills `medians`, which is at least kNetworkBytes wide and two rows high, from `cells`, which
/// start at the padded corner. `T` is `int16_t`, `float`, or unsigned and of at most four bytes.
/// A NaN spoils only the windows that hold it, and -0 comes out as +0.
template <class T>
void network_medians(int side, const Matrix<const T>& cells, const Matrix<T>& medians);

}  // namespace gpufilter::cpu
