#include "gdal_plugin/vrt/block_recycler.h"

#include <gdal.h>
#include <gdal_rasterblock.h>

#include <algorithm>
#include <utility>

namespace gpufilter::plugin {
namespace {

constexpr int64_t kSlack = int64_t{32} << 20;

void free_clean_blocks(int64_t kept_bytes) {
  GDALRasterBlock::EnterDisableDirtyBlockFlush();
  while (GDALGetCacheUsed64() > kept_bytes && GDALFlushCacheBlock()) {
  }
  GDALRasterBlock::LeaveDisableDirtyBlockFlush();
}

}  // namespace

void BlockRecycler::note(const Rect& block, int64_t cell_bytes, int64_t raster_width,
                         bool long_pass) {
  // A reader of scanlines, say, comes back to a block that has been freed.
  keeps_rows_ = keeps_rows_ || block.y < std::exchange(reached_[block.x], block.bottom());
  largest_block_ = std::max(largest_block_, block.area() * cell_bytes);
  const std::optional<int64_t> left = std::exchange(left_, {});
  if (!long_pass) return;

  const int64_t used = GDALGetCacheUsed64();
  const int64_t added = used - left.value_or(used);
  // GDAL counts a little more than a block's cells. Beyond that, the blocks are someone else's.
  keeps_rows_ = keeps_rows_ || added > largest_block_ + largest_block_ / 16;

  const int64_t rows = 2 * raster_width * block.height * cell_bytes + kSlack;
  if (used <= rows + kSlack) free_clean_blocks(added > 0 && !keeps_rows_ ? 0 : rows);
  left_ = GDALGetCacheUsed64();
}

}  // namespace gpufilter::plugin
