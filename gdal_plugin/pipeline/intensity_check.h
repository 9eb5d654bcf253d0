// Warns, once, where a speckle filter that expects intensity reads what look like decibels.
#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>

#include "core/raster/codec.h"
#include "core/raster/tile.h"

namespace gpufilter::plugin {

class IntensityCheck {
 public:
  /// Counts the signs of some cells of a source's tile, which has no gaps between its rows. Any
  /// thread may call it.
  void sample(int band, const Codec& codec, const Tile& tile, Size raster);

  /// Gives the warning on this thread, if it is due.
  void report(const std::string& source);

 private:
  struct Signs {
    int64_t negative = 0;
    int64_t positive = 0;
  };

  std::mutex mutex_;
  std::map<int, Signs> by_band_;
  std::atomic<bool> found_ = false;
  std::atomic<bool> reported_ = false;
};

}  // namespace gpufilter::plugin
