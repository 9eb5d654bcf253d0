// The cells that a pass reads, with the edge policy and the test of validity applied.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/raster/codec.h"
#include "core/raster/policies.h"
#include "core/system/portable.h"

namespace gpufilter {

template <class Word>
struct Sample {
  Word bits = 0;
  bool valid = false;
  bool outside = false;  ///< missing because it lies beyond the raster, which never propagates
};

/// Coordinates count from the first cell of the pass's result. The bounds are those of the cells
/// that the result needs, clipped to the raster, so a needed cell beyond them is beyond the raster.
/// Any coordinates are safe to ask for, which lets kernels overhang.
struct CellReader {
  const std::byte* cells = nullptr;  ///< the cell at (0, 0)
  const uint8_t* mask = nullptr;
  int64_t pitch = 0;
  int left = 0;
  int top = 0;
  int right = 0;
  int bottom = 0;
  EdgePolicy edge = EdgePolicy::ignore;
  bool may_be_invalid = false;
  Codec codec;

  [[nodiscard]] GPUFILTER_HD bool covers(int x, int y, int width, int height) const {
    return x >= left && y >= top && x + width <= right && y + height <= bottom;
  }

  /// A row within the bounds, from x = 0. `Storage` is as wide as the type.
  template <class Storage>
  [[nodiscard]] GPUFILTER_HD const Storage* row(int y) const {
    return reinterpret_cast<const Storage*>(cells) + y * pitch;
  }

  /// A cell within the bounds.
  template <class Word>
  [[nodiscard]] GPUFILTER_HD Sample<Word> inside(int x, int y) const {
    Word bits = 0;
    if (codec.bytes == 2) {
      bits = row<uint16_t>(y)[x];
    } else if (codec.bytes == 1) {
      bits = row<uint8_t>(y)[x];
    } else if (sizeof(Word) == 4 || codec.bytes == 4) {
      bits = row<uint32_t>(y)[x];
    } else {
      bits = row<Word>(y)[x];
    }
    if (!may_be_invalid) return {bits, true};
    return {bits, codec.is_valid(bits) && (mask == nullptr || mask[y * pitch + x] != 0)};
  }

  template <class Word>
  [[nodiscard]] GPUFILTER_HD Sample<Word> at(int x, int y) const {
    if (!covers(x, y, 1, 1)) {
      if (!folds()) return {0, false, true};
      x = fold(x, left, right);
      y = fold(y, top, bottom);
    }
    return inside<Word>(x, y);
  }

  /// The stored value, or NaN. `float` serves the types that it holds exactly.
  template <class Real>
  [[nodiscard]] GPUFILTER_HD Real raw(int x, int y) const {
    const auto sample = at<std::conditional_t<sizeof(Real) == 4, uint32_t, uint64_t>>(x, y);
    return sample.valid ? codec.raw<Real>(sample.bits) : kMissing<Real>;
  }

  /// The same, for a cell within the bounds.
  template <class Real>
  [[nodiscard]] GPUFILTER_HD Real raw_inside(int x, int y) const {
    const auto sample = inside<std::conditional_t<sizeof(Real) == 4, uint32_t, uint64_t>>(x, y);
    return sample.valid ? codec.raw<Real>(sample.bits) : kMissing<Real>;
  }

  /// Whether cells within the bounds stand in for those beyond. Under `wrap` the tile already holds
  /// the columns from the far side.
  [[nodiscard]] GPUFILTER_HD bool folds() const {
    return edge == EdgePolicy::nearest || edge == EdgePolicy::reflect;
  }

  [[nodiscard]] GPUFILTER_HD int fold(int position, int begin, int end) const {
    if (edge == EdgePolicy::nearest) {
      if (position < begin) return begin;
      return position < end ? position : end - 1;
    }
    const int size = end - begin;
    const int phase = (position < begin ? begin - 1 - position : position - begin) % (2 * size);
    return begin + (phase < size ? phase : 2 * size - 1 - phase);
  }
};

}  // namespace gpufilter
