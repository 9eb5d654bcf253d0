#include "core/run/run_plan.h"

#include <cstring>
#include <utility>
#include <vector>

#include "core/plan/pass.h"

namespace gpufilter {
namespace {

/// Fills the rest of each row with copies of its first `period` cells.
void repeat_columns(const Tile& tile, int64_t period) {
  const int64_t bytes = bytes_of(tile.type);
  for (int64_t x = period; x < tile.rect.width; x += period) {
    const int64_t count = std::min(period, tile.rect.width - x);
    for (int64_t row = 0; row < tile.rect.height * tile.pitch; row += tile.pitch) {
      std::memcpy(tile.cells + (row + x) * bytes, tile.cells + row * bytes, count * bytes);
      if (tile.mask) std::memcpy(tile.mask + row + x, tile.mask + row, count);
    }
  }
}

/// For tiles that may run past the raster's sides, where x stands for x modulo its width.
void run_round(Backend& backend, const Plan& plan, const ConstTile& source, const Tile& result,
               const std::stop_token& stop) {
  const int64_t width = plan.raster().width;
  Rect once = result.rect;
  once.width = std::min(once.width, width);
  for (int64_t left = once.x - floor_mod(once.x, width); left < once.right(); left += width) {
    ConstTile from = source;
    Tile to = result.crop(once.clipped({left, once.y, width, once.height}));
    from.rect.x -= left;
    to.rect.x -= left;
    backend.run(plan, from, to, stop);
  }
  repeat_columns(result, width);
}

}  // namespace

OwnedTile allocate_tile(Backend& backend, const Encoding& encoding, const Rect& rect) {
  HostBuffer memory = backend.allocate(rect.area() * tile_bytes_per_cell(encoding));
  std::byte* const after_cells = memory.get() + rect.area() * bytes_of(encoding.type);
  const Tile tile{rect, encoding.type, memory.get(),
                  encoding.masked ? reinterpret_cast<uint8_t*>(after_cells) : nullptr, rect.width};
  return {std::move(memory), tile};
}

void run_plan(Backend& backend, const Plan& plan, const ConstTile& source, const Tile& result,
              const std::stop_token& stop) {
  const std::vector<Plan> parts = plan.parts();
  const std::vector<Rect> stages = plan.stages(result.rect);
  OwnedTile between;
  ConstTile input = source;
  size_t passes = 0;
  for (const Plan& part : std::span(parts).first(parts.size() - 1)) {
    passes += part.passes().size();
    OwnedTile output = allocate_tile(backend, part.result(), stages[passes]);
    run_round(backend, part, input, output.tile, stop);
    between = std::move(output);
    input = between.tile.as_const();
  }
  backend.run(parts.back(), input, result, stop);
}

}  // namespace gpufilter
