// Where a pass's results go: applies the nodata policy, converts to the output type, and keeps
// valid results off the nodata value.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>

#include "core/raster/cell_reader.h"
#include "core/raster/codec.h"
#include "core/raster/matrix.h"
#include "core/raster/policies.h"
#include "core/system/portable.h"

namespace gpufilter {

/// What a window's cells mean for its result: the largest of these over them.
enum WindowValidity : uint8_t { kNoValidCell, kUsable, kPropagates };

/// The whole number halfway between two, rounded away from `zero`. All three rise with the value.
template <class Word>
GPUFILTER_HD Word halfway_between(Word low, Word high, Word zero) {
  const Word gap = high - low;
  const Word below = low + gap / 2;
  return below + (below >= zero ? gap % 2 : 0);
}

/// A kernel calls `policy_decides` for each cell, and where that returns false, one of the `store`
/// functions.
struct Sink {
  std::byte* cells = nullptr;
  uint8_t* mask = nullptr;
  int64_t pitch = 0;
  int width = 0;
  int height = 0;
  Codec codec;
  CellReader centre;  ///< the filter's source, which for a second pass is not the pass's
  NodataPolicy policy = NodataPolicy::ignore;
  Matrix<uint8_t> validity;     ///< each WindowValidity, if the pass needs them
  bool empty_is_valid = false;  ///< whether a window with no valid cell has a result
  bool keeps_bits = false;      ///< a source cell means the same as a result cell
  bool plain_float = false;     ///< Float32 with NaN for invalid, and nothing else to do

  [[nodiscard]] GPUFILTER_HD bool needs_valid_centre() const {
    return policy == NodataPolicy::ignore || policy == NodataPolicy::propagate;
  }
  /// Besides kPropagates, the WindowValidity that leaves a cell without a result.
  [[nodiscard]] GPUFILTER_HD uint8_t also_invalid() const {
    return empty_is_valid ? kPropagates : kNoValidCell;
  }

  /// Writes the cell if the nodata policy alone decides it.
  [[nodiscard]] GPUFILTER_HD bool policy_decides(int x, int y) const {
    if (policy == NodataPolicy::holes) {
      const auto own = centre.inside<uint64_t>(x, y);
      if (own.valid) {
        store_source(x, y, own.bits);
        return true;
      }
    }
    bool lost = needs_valid_centre() && centre.may_be_invalid &&
                !(centre.codec.bytes == 8 ? centre.inside<uint64_t>(x, y).valid
                                          : centre.inside<uint32_t>(x, y).valid);
    if (validity.data != nullptr) {
      const uint8_t found = validity(x, y);
      lost = lost || found == kPropagates || found == also_invalid();
    }
    if (lost) store_invalid(x, y);
    return lost;
  }

  GPUFILTER_HD void store_invalid(int x, int y) const { write(x, y, codec.invalid, 0); }

  /// An unscaled value. NaN is invalid.
  template <class Real>
  GPUFILTER_HD void store(int x, int y, Real value) const {
    if (plain_float) {
      row<float>(y)[x] = std::isnan(value) ? kMissing<float> : static_cast<float>(value);
    } else {
      store_raw(x, y, codec.scaling.undo(value));
    }
  }

  /// The source value that has these bits.
  GPUFILTER_HD void store_source(int x, int y, uint64_t bits) const {
    if (keeps_bits) return write(x, y, bits);
    convert_source(x, y, bits);
  }

  /// The source value that has this key.
  template <class Word>
  GPUFILTER_HD void store_key(int x, int y, Word key) const {
    store_source(x, y, centre.codec.bits_of_key(key));
  }

  /// The value `percent` of the way between two source values.
  template <class Word>
  GPUFILTER_HD void store_between(int x, int y, Word low_key, Word high_key, double percent) const {
    if (low_key == high_key) return store_key(x, y, low_key);
    const Codec& from = centre.codec;
    const bool rising = from.reversal == 0;
    const uint64_t low = from.bits_of_key(rising ? low_key : high_key);
    const uint64_t high = from.bits_of_key(rising ? high_key : low_key);
    if (!rising) percent = 100 - percent;
    if (!from.floating && !codec.floating) return store_between_integers(x, y, low, high, percent);

    const auto a = from.raw<double>(low);
    const auto b = from.raw<double>(high);
    const double share = percent / 100;
    // The weighted form can't overflow, and gives an infinite end its due.
    const double between = a * (1 - share) + b * share;
    store_raw(x, y, std::isnan(between) ? between : std::fmin(std::fmax(between, a), b));
  }

  /// The difference of two source values. Integers subtract before they lose any bits.
  template <class Word>
  GPUFILTER_HD void store_difference(int x, int y, Word key, Word minus_key) const {
    const Codec& from = centre.codec;
    if (from.floating) {
      return store(x, y,
                   from.scaling.factor * (from.raw<double>(from.bits_of_key(key)) -
                                          from.raw<double>(from.bits_of_key(minus_key))));
    }
    const bool negative = key < minus_key;
    const Word size = negative ? minus_key - key : key - minus_key;
    if (!codec.floating) return store_integer(x, y, negative != (from.reversal != 0), size, true);
    const double value = static_cast<double>(size) * std::fabs(from.scaling.factor);
    store(x, y, negative ? -value : value);
  }

  template <class Storage>
  [[nodiscard]] GPUFILTER_HD Storage* row(int y) const {
    return reinterpret_cast<Storage*>(cells) + y * pitch;
  }

  GPUFILTER_HD void write(int x, int y, uint64_t bits, uint8_t flag = 255) const {
    if (codec.bytes == 2) {
      row<uint16_t>(y)[x] = static_cast<uint16_t>(bits);
    } else if (codec.bytes == 4) {
      row<uint32_t>(y)[x] = static_cast<uint32_t>(bits);
    } else if (codec.bytes == 1) {
      row<uint8_t>(y)[x] = static_cast<uint8_t>(bits);
    } else {
      row<uint64_t>(y)[x] = bits;
    }
    if (mask != nullptr) mask[y * pitch + x] = flag;
  }

 private:
  GPUFILTER_HD void write_valid(int x, int y, uint64_t bits, bool above) const {
    if (codec.is_nodata(bits)) bits = above ? codec.above_nodata : codec.below_nodata;
    write(x, y, bits);
  }

  GPUFILTER_RARE void store_raw(int x, int y, double raw) const {
    if (std::isnan(raw)) return store_invalid(x, y);
    write_valid(x, y, codec.nearest(raw), raw >= codec.nodata_value);
  }

  /// `above` says on which side of the whole number the exact result lay.
  GPUFILTER_HD void store_integer(int x, int y, bool negative, uint64_t size, bool above) const {
    write_valid(x, y, codec.saturate(negative, size), above);
  }

  GPUFILTER_RARE void convert_source(int x, int y, uint64_t bits) const {
    const Codec& from = centre.codec;
    if (from.scaling != codec.scaling) {
      store(x, y, from.scaling.apply(from.raw<double>(bits)));
    } else if (from.floating || codec.floating) {
      store_raw(x, y, from.raw<double>(bits));
    } else {
      store_between_integers(x, y, bits, bits, 0);
    }
  }

  /// Exact for 64-bit integers too: the gap is split so that no product overflows or rounds.
  GPUFILTER_RARE void store_between_integers(int x, int y, uint64_t low, uint64_t high,
                                             double percent) const {
    const uint64_t zero = centre.codec.sign;  // with the sign flipped, bits rise with the value
    const uint64_t gap = (high ^ zero) - (low ^ zero);
    uint64_t below = (low ^ zero) + gap / 2;
    uint64_t value = halfway_between(low ^ zero, high ^ zero, zero);
    if (percent != 50) {
      const uint64_t hundreds = gap / 100;
      const double whole_percent = std::floor(percent);
      const double rest = static_cast<double>(hundreds) * (percent - whole_percent) +
                          static_cast<double>(gap % 100) * percent / 100;
      const double fraction = rest - std::floor(rest);
      below = (low ^ zero) + hundreds * static_cast<uint64_t>(whole_percent) +
              static_cast<uint64_t>(rest);
      value = below + (fraction > 0.5 || (fraction == 0.5 && below >= zero) ? 1 : 0);
    }
    store_integer(x, y, value < zero, value < zero ? zero - value : value - zero, value == below);
  }
};

}  // namespace gpufilter
