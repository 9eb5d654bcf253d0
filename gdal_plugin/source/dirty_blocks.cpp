#include "gdal_plugin/source/dirty_blocks.h"

#include <gdal_priv.h>

#include <chrono>
#include <condition_variable>
#include <mutex>

#include "core/system/process.h"
#include "gdal_plugin/pipeline/workers.h"

namespace gpufilter::plugin {
namespace {

/// Waits are limited, as a driver may hand a worker's read to another thread that then waits here.
constexpr std::chrono::seconds kLongestWait(1);

/// How far GDAL's cache may exceed its limit before the workers are paused.
constexpr GIntBig kOverrun = GIntBig{32} << 20;

/// Lets workers that spare dirty blocks, and readers that flush them, take turns.
struct Gate {
  std::mutex mutex;
  std::condition_variable changed;
  int sparing = 0;   ///< workers
  int trimming = 0;  ///< readers
};

/// Reads nest if a source is itself filtered. The inner one must not wait for a reader that is
/// waiting for the outer one.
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
