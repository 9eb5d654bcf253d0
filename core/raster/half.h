// IEEE binary16, which neither C++20 nor every compiler has as a type.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

#include "core/system/portable.h"

namespace gpufilter {

GPUFILTER_HD float half_to_float(uint32_t bits) {
  const uint32_t sign = (bits & 0x8000U) << 16U;
  const uint32_t magnitude = bits & 0x7fffU;
  if (magnitude >= 0x7c00U) return std::bit_cast<float>(sign | 0x7f800000U | (magnitude << 13U));
  // Moved into a float's fields, the value is too small by the difference of the two biases.
  return std::bit_cast<float>(sign | (magnitude << 13U)) * 0x1p112F;
}

/// Rounds once, to nearest even. `value` is not NaN.
GPUFILTER_HD uint32_t half_from_double(double value) {
  const auto bits = std::bit_cast<uint64_t>(value);
  const auto sign = static_cast<uint32_t>(bits >> 48U) & 0x8000U;
  const double magnitude = std::fabs(value);
  if (magnitude >= 65520) return sign | 0x7c00U;
  const int unbiased = static_cast<int>((bits >> 52U) & 0x7ffU) - 1023;
  const int exponent = unbiased < -14 ? -14 : unbiased;
  const auto per_step = std::bit_cast<double>(static_cast<uint64_t>(1023 + 10 - exponent) << 52U);
  // The leading bit of `steps`, and any carry from rounding, add to the exponent's field.
  const auto steps = static_cast<uint32_t>(std::rint(magnitude * per_step));
  return sign | ((static_cast<uint32_t>(exponent + 14) << 10U) + steps);
}

}  // namespace gpufilter
