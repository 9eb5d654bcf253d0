// A rectangle of one band's cells, in memory that someone else owns.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/raster/data_type.h"
#include "core/raster/geometry.h"

namespace gpufilter {

template <class Byte, class MaskByte>
struct BasicTile {
  Rect rect;  ///< where the tile lies in the raster
  DataType type = DataType::uint8;
  Byte* cells = nullptr;     ///< aligned for `type`
  MaskByte* mask = nullptr;  ///< null unless the band's Encoding is masked
  int64_t pitch = 0;         ///< cells from one row to the next, in both `cells` and `mask`

  /// The same memory, cut down to `part`, which lies within `rect`.
  [[nodiscard]] BasicTile crop(const Rect& part) const {
    const int64_t skip = (part.y - rect.y) * pitch + (part.x - rect.x);
    return {part, type, cells ? cells + skip * bytes_of(type) : nullptr,
            mask ? mask + skip : nullptr, pitch};
  }

  [[nodiscard]] BasicTile<const std::byte, const uint8_t> as_const() const {
    return {rect, type, cells, mask, pitch};
  }
};

using Tile = BasicTile<std::byte, uint8_t>;
using ConstTile = BasicTile<const std::byte, const uint8_t>;

}  // namespace gpufilter
