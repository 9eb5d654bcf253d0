// Makes room in GDAL's block cache without a worker ever writing another dataset's dirty block.
#pragma once

namespace gpufilter::plugin {

/// A worker holds one while it calls a driver that may put blocks in GDAL's cache. Without it the
/// worker could make room by writing to a dataset that another thread is using.
class SpareDirtyBlocks {
 public:
  SpareDirtyBlocks();
  SpareDirtyBlocks(const SpareDirtyBlocks&) = delete;
  SpareDirtyBlocks& operator=(const SpareDirtyBlocks&) = delete;
  ~SpareDirtyBlocks();

 private:
  bool outermost_;
};

/// GDAL's switch is process-wide, so while workers keep it on, the thread that writes the output
/// can't flush either and the cache outgrows its limit. Readers call this to bring it back.
void trim_block_cache();

}  // namespace gpufilter::plugin
