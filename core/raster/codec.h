// Reads and makes the bits of a cell whose type is known only at run time.
//
// Kernels aren't built for each of eleven types. They see a cell's bits in an unsigned Word
// (uint32_t for types of up to four bytes, uint64_t for any), and rank them by a key: an unsigned
// number as wide as the type, in the order of the unscaled values.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

#include "core/raster/data_type.h"
#include "core/raster/encoding.h"
#include "core/raster/half.h"
#include "core/system/portable.h"

namespace gpufilter {

/// The value of a missing cell, or of a result that doesn't exist.
template <class Real>
inline constexpr Real kMissing = std::numeric_limits<Real>::quiet_NaN();

/// A stored value stands for `stored * factor + offset`.
struct Scaling {
  double factor = 1;
  double offset = 0;
  bool applies = false;  ///< whether that changes it

  [[nodiscard]] GPUFILTER_HD double apply(double stored) const {
    return applies ? stored * factor + offset : stored;
  }
  [[nodiscard]] GPUFILTER_HD double undo(double value) const {
    return applies ? (value - offset) / factor : value;
  }

  bool operator==(const Scaling&) const = default;
};

/// Moves a number half away from zero, so that cutting off its fraction then rounds it.
GPUFILTER_HD double pushed_from_zero(double value) {
  // With a whole half, the sum for the largest double below a half would round up to 1.
  constexpr double kNearlyHalf = 0.5 - 0x1p-54;
  return value + std::copysign(kNearlyHalf, value);
}

struct Codec {
  DataType type = DataType::uint8;
  int bytes = 1;
  bool floating = false;
  uint64_t ones = 0;       ///< every bit of the type
  uint64_t sign = 0;       ///< its sign bit, if it has one
  uint64_t magnitude = 0;  ///< floats: all but the sign. Integers: 0
  uint64_t infinity = 0;   ///< floats: the largest magnitude that isn't NaN
  uint64_t reversal = 0;   ///< `ones` if the scale is negative
  Scaling scaling;

  // Cells with `(bits & nodata_mask) - nodata_first <= nodata_span` are nodata. It is a range
  // because GDAL's masks take floats within a few parts in ten million of nodata for nodata.
  uint64_t nodata_mask = 0;
  uint64_t nodata_first = 1;
  uint64_t nodata_span = 0;
  // They also take every float whose sum with nodata overflows. Where those cells are apart from
  // that range, kernels don't know them: see core/raster/far_nodata.h.
  uint64_t far_nodata_first = 0;
  uint64_t far_nodata_count = 0;
  uint64_t below_nodata = 0;  ///< the nearest valid cells, or the only one at the type's end
  uint64_t above_nodata = 0;
  double nodata_value = 0;
  uint64_t invalid = 0;  ///< what an invalid cell is written as

  /// Whether cells are integers of up to 16 bits, whose sums are kept exactly.
  [[nodiscard]] bool narrow() const { return bytes <= 2 && !floating; }

  template <class Word>
  [[nodiscard]] GPUFILTER_HD bool is_nodata(Word bits) const {
    return static_cast<Word>((bits & static_cast<Word>(nodata_mask)) -
                             static_cast<Word>(nodata_first)) <= static_cast<Word>(nodata_span);
  }

  template <class Word>
  [[nodiscard]] GPUFILTER_HD bool is_valid(Word bits) const {
    const bool number = (bits & static_cast<Word>(magnitude)) <= static_cast<Word>(infinity);
    return number > is_nodata(bits);  // unlike `&&`, this has no branch to stop a loop vectorising
  }

  /// Both zeros have one key.
  template <class Word>
  [[nodiscard]] GPUFILTER_HD Word key(Word bits) const {
    const auto top = static_cast<Word>(sign);
    if (floating) {
      const Word size = bits & static_cast<Word>(magnitude);
      return (bits & top ? top - size : top + size) ^ static_cast<Word>(reversal);
    }
    return bits ^ top ^ static_cast<Word>(reversal);
  }

  template <class Word>
  [[nodiscard]] GPUFILTER_HD Word bits_of_key(Word key) const {
    const auto top = static_cast<Word>(sign);
    const Word rising = key ^ static_cast<Word>(reversal);
    return floating && rising < top ? top | (top - rising) : rising ^ top;
  }

  /// The value as stored, before scale and offset.
  template <class Real, class Word>
  [[nodiscard]] GPUFILTER_HD Real raw(Word bits) const {
    if (!floating) {
      if (sign == 0) return static_cast<Real>(bits);
      const auto top = static_cast<Word>(sign);
      return static_cast<Real>(static_cast<std::make_signed_t<Word>>((bits ^ top) - top));
    }
    if constexpr (sizeof(Word) == sizeof(double)) {
      if (bytes == sizeof(double)) return static_cast<Real>(std::bit_cast<double>(bits));
    }
    const auto low = static_cast<uint32_t>(bits);
    return bytes == sizeof(float) ? std::bit_cast<float>(low) : half_to_float(low);
  }

  /// An integer type's cell nearest to a whole number.
  [[nodiscard]] GPUFILTER_HD uint64_t saturate(bool negative, uint64_t size) const {
    if (negative) return (0 - (size < sign ? size : sign)) & ones;
    const uint64_t largest = ones - sign;
    return size < largest ? size : largest;
  }

  /// The cell nearest to `raw`, which is not NaN. Integers round half away from zero.
  [[nodiscard]] GPUFILTER_HD uint64_t nearest(double raw) const {
    if (type == DataType::float32) return std::bit_cast<uint32_t>(static_cast<float>(raw));
    if (type == DataType::float64) return std::bit_cast<uint64_t>(raw);
    if (type == DataType::float16) return half_from_double(raw);
    const double size = pushed_from_zero(std::fabs(raw));
    return saturate(raw < 0, size < 0x1p64 ? static_cast<uint64_t>(size) : ~uint64_t{0});
  }
};

[[nodiscard]] Codec make_codec(const Encoding& encoding);

}  // namespace gpufilter
