// Rasters for the benchmark. Each cell depends only on its position and band.
#pragma once

#include <string_view>

#include "core/raster/encoding.h"
#include "core/raster/geometry.h"
#include "core/raster/tile.h"

namespace gpufilter::bench {

/// A type by GDAL's name, and one of these kinds of data:
///   random   the whole range of an integer type; floats from 0 to 65536
///   terrain  hills and valleys, with a little noise
///   voids    random, with 5% of cells nodata
///   specks   random, with 0.1% of cells nodata
///   collar   random within a tilted square, as a satellite scene lies, and nodata around it
///   classes  land cover: patches of 8 classes (11, 21, 41, 42, 43, 71, 82, 90), with 5% noise
///   belts    about 40 whole numbers, in bands that fray into each other
///   stripes  random bands between bands of rows that are in turn least and greatest
class Synthetic {
 public:
  /// Bands differ in their noise.
  Synthetic(std::string_view type, std::string_view data, Size size, int band = 1);

  [[nodiscard]] const Encoding& encoding() const { return encoding_; }
  void fill(const Tile& tile) const;

 private:
  enum class Data : uint8_t { random, terrain, voids, specks, collar, classes, belts, stripes };

  void fill_rows(const Tile& tile) const;
  [[nodiscard]] bool is_void(int64_t x, int64_t y, uint64_t noise) const;

  Encoding encoding_;
  Data data_;
  Size size_;
  uint64_t seed_;
};

}  // namespace gpufilter::bench
