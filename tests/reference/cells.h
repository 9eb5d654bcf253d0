// Cells of every type as plain numbers, written without the engine's own conversions.
#pragma once

#include <cstdint>
#include <limits>

#include "core/raster/data_type.h"

namespace gpufilter::reference {

/// Holds every value of every type exactly.
using Real = long double;
static_assert(std::numeric_limits<Real>::digits >= 64);

inline constexpr Real kNan = std::numeric_limits<Real>::quiet_NaN();
inline constexpr Real kInfinity = std::numeric_limits<Real>::infinity();

/// The finite ends of a type's range.
[[nodiscard]] Real lowest(DataType type);
[[nodiscard]] Real highest(DataType type);

[[nodiscard]] Real value_of(uint64_t bits, DataType type);

/// The nearest cell, zero-extended. Integers round half away from zero and saturate.
[[nodiscard]] uint64_t bits_of(Real value, DataType type);

[[nodiscard]] inline Real rounded(Real value, DataType type) {
  return value_of(bits_of(value, type), type);
}

/// The type's next value above (`step` 1) or below (-1) one of its own; NaN if there is none.
[[nodiscard]] Real neighbour(Real value, DataType type, int step);

}  // namespace gpufilter::reference
