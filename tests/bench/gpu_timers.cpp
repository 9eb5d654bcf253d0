#include <cuda_runtime_api.h>

#include <memory>
#include <set>

#include "core/run/offload.h"
#include "core/system/error.h"
#include "core/system/memory_limit.h"
#include "cuda/check.h"
#include "cuda/gpu.h"
#include "tests/bench/timers.h"

namespace gpufilter::bench {
namespace {

const std::shared_ptr<cuda::Gpu>& gpu() {
  static const auto kGpu = std::make_shared<cuda::Gpu>(0);
  return kGpu;
}

/// From pageable memory an upload ends only as its call returns, and the time that the host takes
/// to start the kernels would count. The benchmark's rasters live until it ends.
void pin(const ConstTile& tile) {
  static std::set<const std::byte*> pinned;
  if (!pinned.insert(tile.cells).second) return;
  cuda::check(cudaHostRegister(const_cast<std::byte*>(tile.cells),
                               tile.rect.area() * bytes_of(tile.type), 0),
              "pinning a raster");
}

/// Makes room for the whole plan, uncut, and gives `use` a function that runs it there.
template <class Use>
double with_run(cuda::Gpu& device, const Plan& plan, const Tiles& tiles, const Use& use) {
  const Pacing uncut{[](const Pass&, Size) { return true; }};
  const std::shared_ptr<std::byte> memory(
      device.allocate(device.bytes_for(plan, tiles.rect(), uncut)),
      [&](std::byte* block) { device.release(block); });
  if (!memory) throw Error("the GPU has too little memory for this case");
  return use([&] { return device.run(plan, tiles, memory.get(), uncut); });
}

}  // namespace

double time_on_gpu(const Plan& plan, const Tiles& tiles) {
  cuda::Gpu& device = *gpu();
  for (const ConstTile& source : tiles.sources) pin(source);
  for (const Tile& result : tiles.results) pin(result.as_const());
  return with_run(device, plan, tiles, median_seconds);
}

double once_on_gpu(const Plan& plan, const Tiles& tiles) {
  cuda::Gpu own(0);
  return with_run(own, plan, tiles, [](const auto& run) { return run(); });
}

double longest_piece_on_gpu(const Plan& plan, const Tiles& tiles) {
  // The first run loads the kernels, which is time that the GPU spends idle.
  for (int run = 0; run < 2; ++run) {
    (void)gpu()->take_longest_run();
    Offload offload(gpu(), std::chrono::milliseconds(1));
    offload.run(plan, run == 0 ? tiles.crop(plan, {0, 0, 1, 1}) : tiles,
                MemoryLimit{}.on_device_of(gpu()->total_bytes()), {});
  }
  return gpu()->take_longest_run();
}

}  // namespace gpufilter::bench
