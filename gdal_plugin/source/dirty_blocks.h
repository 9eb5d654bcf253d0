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

/// While any worker holds a SpareDirtyBlocks, GDAL lets no thread flush dirty blocks, so its cache
/// can outgrow its limit. Reading threads call this to pause the workers and shrink it again.
void trim_block_cache();

}  // namespace gpufilter::plugin
