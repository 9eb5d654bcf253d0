#include "gdal_plugin/vrt/block_recycler.h"

#include <gdal_priv.h>

#include <utility>

#include "gdal_plugin/source/chunk_grid.h"

namespace gpufilter::plugin {
namespace {

/// Kept beyond two rows of blocks for a reader that returns, whose windows may be taller than that.
constexpr int64_t kSpareBytes = int64_t{32} << 20;

/// Returns false if the block is locked. FlushBlock would leave it in the cache with no owner.
bool free_block(GDALDataset& dataset, const Rect& block) {
  bool freed = true;
  for (GDALRasterBand* band : dataset.GetBands()) {
    const Size size = block_of(*band);
    const auto column = static_cast<int>(block.x / size.width);
    const auto row = static_cast<int>(block.y / size.height);
    GDALRasterBlock* cached = band->TryGetLockedBlockRef(column, row);
    if (!cached) continue;
    if (cached->DropLock() == 0) {
      band->FlushBlock(column, row);
    } else {
      freed = false;
    }
  }
  return freed;
}

}  // namespace

void BlockRecycler::note(const Rect& window, bool long_pass) {
  if (!dataset_) return;
  GDALRasterBand& first = *dataset_->GetRasterBand(1);
  const Size block = block_of(first);
  const Size raster{first.GetXSize(), first.GetYSize()};
  // Any other window comes from a read that bypasses GDAL's cache.
  const Rect around = snapped(window, block);
  if (around.size() != block || around.clipped(whole(raster)) != window) return;

  if (window.y < std::exchange(reached_[window.x], window.bottom())) reader_returns_ = true;
  const int64_t bytes = block.area() * GDALGetDataTypeSizeBytes(first.GetRasterDataType()) *
                        dataset_->GetRasterCount();
  if (long_pass) {
    const int64_t kept =
        reader_returns_ ? 2 * divide_up(raster.width, block.width) + kSpareBytes / bytes : 0;
    for (int64_t excess = std::ssize(blocks_) - kept; excess > 0; --excess) {
      if (!free_block(*dataset_, blocks_.front())) blocks_.push_back(blocks_.front());
      blocks_.pop_front();
    }
  } else if (std::ssize(blocks_) > GDALGetCacheMax64() / bytes) {
    blocks_.pop_front();  // The cache can't hold that many.
  }
  blocks_.push_back(window);
}

}  // namespace gpufilter::plugin
