// Cells of any GDAL type and spacing, in memory that someone else owns.
#pragma once

#include <gdal.h>

#include <cstddef>
#include <cstdint>

#include "core/raster/geometry.h"
#include "core/raster/tile.h"

namespace gpufilter::plugin {

struct View {
  Rect rect;  ///< where the cells lie in the raster
  GDALDataType type = GDT_Byte;
  std::byte* data = nullptr;
  int64_t cell_step = 0;  ///< in bytes
  int64_t row_step = 0;

  /// Rows of `rect.width` cells with no gaps.
  [[nodiscard]] static View packed(const Rect& rect, GDALDataType type, void* data);
  [[nodiscard]] static View cells_of(const Tile& tile);
  [[nodiscard]] static View mask_of(const Tile& tile);

  [[nodiscard]] std::byte* at(int64_t x, int64_t y) const {
    return data + (y - rect.y) * row_step + (x - rect.x) * cell_step;
  }

  /// The part of this view that lies within `bounds`, which must overlap it.
  [[nodiscard]] View clipped(const Rect& bounds) const {
    const Rect part = rect.clipped(bounds);
    return {part, type, at(part.x, part.y), cell_step, row_step};
  }
};

/// Copies the cells that both views cover, converting them as GDAL does.
void copy_overlap(const View& from, const View& to);

[[nodiscard]] GDALDataType gdal_type(DataType type);

}  // namespace gpufilter::plugin
