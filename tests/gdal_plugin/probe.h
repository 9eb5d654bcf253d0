// A virtual raster of any size and layout, which counts its reads and can make them fail.
#pragma once

#include <gdal.h>

#include <atomic>
#include <cstdint>
#include <functional>
#include <string>

#include "core/raster/geometry.h"

namespace gpufilter::test {

/// GDAL can open `name()` while this lives.
struct Probe {
  Size size;
  Size block{256, 256};
  GDALDataType type = GDT_UInt16;
  int bands = 1;
  /// If set, decoding a block of one band decodes the others, as in a pixel-interleaved GeoTIFF.
  bool interleaved = false;
  bool top_to_bottom = false;
  int most_handles = 1 << 30;  ///< that may ever be opened
  /// Null for zeros, which cost nothing to make.
  std::function<double(int64_t x, int64_t y, int band)> value = pattern;
  /// Called on the decoding thread; false fails the read.
  std::function<bool(const Rect& block)> on_decode;
  /// Called on the thread that writes a block, which is then thrown away.
  std::function<void()> on_write;

  std::atomic<int64_t> decoded_blocks = 0;
  std::atomic<int> opened = 0;
  std::atomic<int> open_now = 0;

  [[nodiscard]] std::string name() const;
  [[nodiscard]] int64_t block_count() const {
    return divide_up(size.width, block.width) * divide_up(size.height, block.height);
  }

  static double pattern(int64_t x, int64_t y, int band) {
    return static_cast<double>((x * 7 + y * 13 + (x * y >> 3) + band * 29) % 251);
  }

  static void register_driver();
};

}  // namespace gpufilter::test
