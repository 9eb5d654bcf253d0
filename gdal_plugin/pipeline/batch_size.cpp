#include "gdal_plugin/pipeline/batch_size.h"

#include <algorithm>

#include "cpu/cost.h"
#include "gdal_plugin/support/view.h"

namespace gpufilter::plugin {
namespace {

constexpr int64_t kMegabyte = int64_t{1} << 20;

/// The bytes in one row of the result, over all its bands.
int64_t row_bytes(const ResultLayout& layout) {
  return layout.plan.raster().width * result_bytes_per_cell(layout.plan);
}

/// The source chunks that a batch of this size and its halo may touch, in bytes.
int64_t chunk_bytes_under(Size batch, Size halo, const ChunkGrid& grid, const Plan& plan) {
  const Size raster = plan.raster();
  const auto count = [](int64_t side, int64_t reach, int64_t chunk, int64_t limit) {
    return std::min(divide_up(side, chunk) + 2 * divide_up(reach, chunk), divide_up(limit, chunk));
  };
  return count(batch.width, halo.width, grid.chunk.width, raster.width) *
         count(batch.height, halo.height, grid.chunk.height, raster.height) *
         static_cast<int64_t>(grid.bytes) * (grid.interleaved ? 1 : std::ssize(plan.sources()));
}

Size full_block(const ResultLayout& layout) {
  constexpr int64_t kSide = 256;
  // A scanline reader needs a whole row of blocks at hand, however wide the raster is.
  int64_t height = kSide;
  while (height > 32 && height * row_bytes(layout) > 96 * kMegabyte) height /= 2;
  const Size raster = layout.plan.raster();
  return {std::min(kSide, raster.width), std::min(height, raster.height)};
}

/// For an engine that doesn't sample.
Size full_batch(const Engine& engine, Size block) {
  const auto tiles_of = [&](const std::vector<int>& group) {
    return group.size() + engine.layout.bands[group.front()].source_bands.size();
  };
  const Plan plan = engine.layout.plan.only(std::ranges::max(engine.layout.groups, {}, tiles_of));
  const Size raster = plan.raster();
  const Size halo = engine.layout.plan.halo();
  const ChunkGrid& grid = engine.source->grid();
  Size size = block;
  const auto bytes = [&](Size batch) {
    return bytes_to_compute(
        engine, plan,
        Rect{std::max<int64_t>(0, (raster.width - batch.width) / 2),
             std::max<int64_t>(0, (raster.height - batch.height) / 2), batch.width, batch.height}
            .clipped(whole(raster)));
  };
  const auto widen = [&](const auto& wanted) {
    // Where the halo alone takes much memory, a little more buys much less repeated work.
    const int64_t limit = std::max(96 * kMegabyte, bytes({block.width, size.height}) * 8 / 5);
    while (size.width < raster.width && wanted(Size{2 * size.width, size.height}) &&
           bytes({2 * size.width, size.height}) <= limit) {
      size.width *= 2;
    }
  };

  // A side of twice the halo bounds the work spent on it; eight times makes that small. But a
  // reader holds a row of batches, and the next is on its way.
  const int64_t tallest_row = 48 * kMegabyte / row_bytes(engine.layout);
  while (size.height < raster.height && size.height < 8 * halo.height &&
         (size.height < std::min<int64_t>(2 * halo.height, 2048) ||
          2 * size.height <= std::min<int64_t>(tallest_row, 2048))) {
    size.height *= 2;
  }
  widen([&](Size) { return size.width < 2 * halo.width; });

  // A megapixel hides the cost of a launch. On the CPU, short batches share a small read out
  // among the threads.
  constexpr double kLongestCpuSeconds = 0.02;
  const auto cache_share = static_cast<int64_t>(ChunkCache::kSharedCapacity / 2);
  const bool on_gpu = engine.device->on_gpu();
  widen([&](Size wider) {
    return (wider.area() <= kMegabyte || size.width < 8 * halo.width) &&
           (on_gpu || cpu_seconds(plan, wider.area()) <= kLongestCpuSeconds) &&
           (grid.chunk.width >= raster.width ||
            chunk_bytes_under(wider, halo, grid, plan) <= cache_share);
  });

  // Where a batch's strips are too many to keep, each batch of the row decodes them again.
  if (grid.chunk.width >= raster.width && grid.chunk.height < raster.height &&
      chunk_bytes_under(size, halo, grid, plan) > 2 * cache_share) {
    widen([](Size) { return true; });
  }
  return size;
}

/// So many whole `units` of a sample as span `size` of the source.
Size in_sample(const Engine& engine, Size size, Size unit) {
  const Size raster = engine.source->size();
  const auto side = [](int64_t cells, int64_t from, int64_t to, int64_t multiple) {
    return round_up(std::max<int64_t>(cells * to / from, 1), multiple);
  };
  return {side(size.width, raster.width, engine.size.width, unit.width),
          side(size.height, raster.height, engine.size.height, unit.height)};
}

}  // namespace

Size block_size(const Engine& engine) {
  const Size block = full_block(engine.layout);
  if (!engine.samples()) return block;
  // A row of these blocks needs no more of the source than a row of the others.
  return {std::min(block.width, engine.size.width),
          std::min(in_sample(engine, block, {1, 2}).height, engine.size.height)};
}

Size batch_size(const Engine& engine, Size block) {
  if (!engine.samples()) return full_batch(engine, block);
  const Engine full{engine.source, engine.device, engine.layout};
  return in_sample(engine, full_batch(full, block_size(full)), block);
}

}  // namespace gpufilter::plugin
