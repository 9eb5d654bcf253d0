// Frees the blocks that GDAL caches whatever we do, as it does a processed dataset's, during a long
// pass. The next ones then get their memory, still in the CPU's cache, rather than fresh pages.
#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "core/raster/geometry.h"

namespace gpufilter::plugin {

/// GDAL can free only the oldest block of the whole process. So this leaves alone a cache that
/// holds much else, and empties one only while nobody else adds to it.
class BlockRecycler {
 public:
  /// To be called as each block is filled. Only one that is part of a long pass frees others.
  /// `cell_bytes` is over all bands.
  void note(const Rect& block, int64_t cell_bytes, int64_t raster_width, bool long_pass);

 private:
  int64_t largest_block_ = 0;           ///< in bytes
  std::map<int64_t, int64_t> reached_;  ///< for each column of blocks, the row below the last
  std::optional<int64_t> left_;         ///< in GDAL's cache after the last block of a long pass
  bool keeps_rows_ = false;  ///< whether the reader, or another, needs blocks to stay a while
};

}  // namespace gpufilter::plugin
