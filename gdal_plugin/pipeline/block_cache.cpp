#include "gdal_plugin/pipeline/block_cache.h"

#include <gdal_priv.h>

#include <cstring>
#include <memory>

namespace gpufilter::plugin {
namespace {

struct Unlock {
  void operator()(GDALRasterBlock* block) const { block->DropLock(); }
};
using LockedBlock = std::unique_ptr<GDALRasterBlock, Unlock>;

LockedBlock find(GDALRasterBand& band, const Rect& block, Size size) {
  return LockedBlock(band.TryGetLockedBlockRef(static_cast<int>(block.x / size.width),
                                               static_cast<int>(block.y / size.height)));
}

View view_of(GDALRasterBlock& block) {
  const int64_t width = block.GetXSize();
  const int64_t height = block.GetYSize();
  return View::packed({block.GetXOff() * width, block.GetYOff() * height, width, height},
                      block.GetDataType(), block.GetDataRef());
}

}  // namespace

bool BlockCache::holds(ResultLayer layer, const Rect& block) const {
  return copy(layer, block, {});
}

bool BlockCache::copy(ResultLayer layer, const Rect& block, const View& to) const {
  const LockedBlock found = find(*owner(layer), block, block_);
  if (!found || found->GetDataRef() == unfilled_) return false;
  copy_overlap(view_of(*found), to);
  return true;
}

void BlockCache::insert(ResultLayer layer, const View& from) const {
  GDALRasterBand* band = owner(layer);
  if (!band) return;
  for_each_piece(from.rect, block_, [&](const Rect& block) {
    if (find(*band, block, block_)) return;
    const LockedBlock added(band->GetLockedBlockRef(static_cast<int>(block.x / block_.width),
                                                    static_cast<int>(block.y / block_.height),
                                                    /*bJustInitialize=*/TRUE));
    if (!added) return;
    if (block.size() != block_) std::memset(added->GetDataRef(), 0, added->GetBlockSize());
    copy_overlap(from, view_of(*added));
  });
}

}  // namespace gpufilter::plugin
