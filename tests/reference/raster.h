// Bands in memory, for tests.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/raster/encoding.h"
#include "core/raster/tile.h"
#include "tests/reference/cells.h"

namespace gpufilter::reference {

/// The cell at a position in the raster, zero-extended. Throws if the tile doesn't hold it.
[[nodiscard]] uint64_t bits_at(const ConstTile& tile, int64_t x, int64_t y);
[[nodiscard]] uint8_t mask_at(const ConstTile& tile, int64_t x, int64_t y);

/// As in GDAL's masks, which take a float within a few parts in ten million of nodata for nodata.
[[nodiscard]] bool reads_as_nodata(Real value, const Encoding& encoding);

/// The cell's stored value, before scale and offset; NaN if it is invalid.
[[nodiscard]] Real value_at(const ConstTile& tile, const Encoding& encoding, int64_t x, int64_t y);

/// Owns the cells of a band, or of a rectangle of one.
class Raster {
 public:
  /// Every byte of the cells and of the mask starts as `fill`.
  Raster(const Encoding& encoding, const Rect& rect, uint8_t fill = 0xff);

  [[nodiscard]] const Encoding& encoding() const { return encoding_; }
  [[nodiscard]] const Rect& rect() const { return rect_; }
  [[nodiscard]] Tile tile();
  [[nodiscard]] ConstTile view() const;

  [[nodiscard]] Real value(int64_t x, int64_t y) const { return value_at(view(), encoding_, x, y); }
  void set(int64_t x, int64_t y, Real value) { set_bits(x, y, bits_of(value, encoding_.type)); }
  void set_bits(int64_t x, int64_t y, uint64_t bits);
  void set_mask(int64_t x, int64_t y, uint8_t mask);

 private:
  Encoding encoding_;
  Rect rect_;
  std::vector<std::byte> cells_;
  std::vector<uint8_t> mask_;
};

}  // namespace gpufilter::reference
