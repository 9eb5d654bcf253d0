// Frees a processed VRT's own blocks during a long pass. GDAL caches them all, which pushes other
// datasets' blocks out, and is slow because each new block takes fresh pages.
#pragma once

#include <cstdint>
#include <deque>
#include <map>

#include "core/raster/geometry.h"

class GDALDataset;

namespace gpufilter::plugin {

/// It belongs to a step of the dataset, so it dies with the dataset and runs on the thread that is
/// reading it.
class BlockRecycler {
 public:
  /// Until this is called, nothing is freed.
  void attach(GDALDataset& processed) { dataset_ = &processed; }

  /// To be called with each window that the step computes.
  void note(const Rect& window, bool long_pass);

 private:
  GDALDataset* dataset_ = nullptr;
  std::deque<Rect> blocks_;             ///< that GDAL may hold, oldest first
  std::map<int64_t, int64_t> reached_;  ///< for each column of blocks, the row below the last
  bool reader_returns_ = false;         ///< to blocks that it has read, as one of scanlines does
};

}  // namespace gpufilter::plugin
