#include "gdal_plugin/source/dirty_blocks.h"

#include <gdal.h>
#include <gdal_rasterblock.h>

#include <chrono>
#include <condition_variable>
#include <mutex>

#include "core/system/process.h"
#include "gdal_plugin/pipeline/workers.h"

namespace gpufilter::plugin {
namespace {

/// Neither side waits for long: a driver may hand a worker's read to a thread of its own.
constexpr std::chrono::seconds kLongestWait(1);

constexpr GIntBig kOverrun = GIntBig{32} << 20;

struct Gate {
  std::mutex mutex;
  std::condition_variable changed;
  int sparing = 0;
  int trimming = 0;
};

thread_local bool is_sparing = false;

}  // namespace

SpareDirtyBlocks::SpareDirtyBlocks() : outermost_(on_worker() && !is_sparing) {
  if (!outermost_) return;
  Gate& gate = process_wide<Gate>().get();
  std::unique_lock lock(gate.mutex);
  gate.changed.wait_for(lock, kLongestWait, [&] { return gate.trimming == 0; });
  ++gate.sparing;
  is_sparing = true;
  GDALRasterBlock::EnterDisableDirtyBlockFlush();
}

SpareDirtyBlocks::~SpareDirtyBlocks() {
  if (!outermost_) return;
  GDALRasterBlock::LeaveDisableDirtyBlockFlush();
  is_sparing = false;
  Gate& gate = *process_wide<Gate>().find();
  const std::scoped_lock lock(gate.mutex);
  if (--gate.sparing == 0) gate.changed.notify_all();
}

void trim_block_cache() {
  if (Task::inside() || GDALGetCacheUsed64() <= GDALGetCacheMax64() + kOverrun) return;
  Gate& gate = process_wide<Gate>().get();
  std::unique_lock lock(gate.mutex);
  if (gate.sparing == 0) return;
  ++gate.trimming;
  gate.changed.wait_for(lock, kLongestWait, [&] { return gate.sparing == 0; });
  lock.unlock();
  while (GDALGetCacheUsed64() > GDALGetCacheMax64() && GDALFlushCacheBlock()) {
  }
  lock.lock();
  --gate.trimming;
  gate.changed.notify_all();
}

}  // namespace gpufilter::plugin
