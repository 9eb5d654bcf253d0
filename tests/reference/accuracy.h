// The accuracy that filters of one window promise, and what it is measured against.
#pragma once

#include <algorithm>
#include <cmath>

#include "core/raster/encoding.h"
#include "tests/reference/cells.h"

namespace gpufilter::reference {

inline constexpr Real kSingleAccuracy = 2e-6;
inline constexpr Real kDoubleAccuracy = 1e-12;
inline constexpr Real kSpreadAccuracy = 1e-4;
inline constexpr Real kEntropyAccuracy = 1e-5;  ///< absolute

/// A few roundings in double precision, for results that are exact but for the last step.
inline constexpr Real kRounding = 0x1p-50;
/// Several roundings in single precision.
inline constexpr Real kFloatRounding = 1e-6;
/// Weights that add up to less than this have underflowed in Float32.
inline constexpr Real kLeastWeight = 1e-30;

inline Real accuracy_of(DataType source, DataType result) {
  const bool single = is_float(result) ? result != DataType::float64 : fits_float32(source);
  return single ? kSingleAccuracy : kDoubleAccuracy;
}

inline Real unscaled_value(Real stored, const Encoding& encoding) {
  return stored * encoding.scale + encoding.offset;
}

/// Where an offset cancels the stored value, it is that of the larger term. An infinity has none.
inline Real magnitude_of(Real stored, const Encoding& encoding) {
  if (!std::isfinite(stored)) return 0;
  return std::max(std::abs(stored * encoding.scale), std::abs(unscaled_value(stored, encoding)));
}

}  // namespace gpufilter::reference
