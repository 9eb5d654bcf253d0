#include "gdal_plugin/batch.h"

#include <algorithm>
#include <atomic>
#include <utility>
#include <vector>

#include "gdal_plugin/workers.h"

namespace gpufilter::plugin {
namespace {

struct InFlight {
  std::atomic<int64_t> bytes = 0;
};

/// Counts towards the bytes in flight while it lives.
class Share {
 public:
  explicit Share(int64_t bytes) : total_(process_wide<InFlight>().get()), bytes_(bytes) {
    total_.bytes += bytes_;
  }
  Share(const Share&) = delete;
  Share& operator=(const Share&) = delete;
  ~Share() { total_.bytes -= bytes_; }

 private:
  InFlight& total_;
  int64_t bytes_;
};

struct OwnedTile {
  HostBuffer memory;
  Tile tile;
};

OwnedTile allocate_tile(Backend& backend, const Encoding& encoding, const Rect& rect) {
  HostBuffer memory = backend.allocate(rect.area() * tile_bytes_per_cell(encoding));
  std::byte* const after_cells = memory.get() + rect.area() * bytes_of(encoding.type);
  const Tile tile{rect, encoding.type, memory.get(),
                  encoding.masked ? reinterpret_cast<uint8_t*>(after_cells) : nullptr, rect.width};
  return {std::move(memory), tile};
}

void read_mask(const Engine& engine, const BandRecipe& band, const Tile& tile,
               const std::stop_token& stop) {
  if (band.reads_mask) {
    engine.source->read({band.source_band, true}, View::mask_of(tile), stop);
  } else {
    std::fill_n(tile.mask, tile.rect.area(), 255);
  }
  if (engine.recipe.source_alpha == 0) return;

  // As Float32, since a conversion to Byte would turn an alpha of 0.3 into 0.
  constexpr int64_t kRows = 32;
  std::vector<float> alpha(tile.rect.width * kRows);
  for_each_piece(tile.rect, {tile.rect.width, kRows}, [&](const Rect& rows) {
    engine.source->read({engine.recipe.source_alpha}, View::packed(rows, GDT_Float32, alpha.data()),
                        stop);
    uint8_t* const mask = tile.crop(rows).mask;
    for (int64_t i = 0; i < rows.area(); ++i) mask[i] = alpha[i] == 0 ? 0 : mask[i];
  });
}

/// Few batches with a large halo fit in memory at once, so the CPU's threads share each one.
int64_t strip_width(const Engine& engine, const Plan& plan, const Rect& rect, int threads) {
  if (engine.device->on_gpu()) return rect.width;
  const int64_t strips =
      std::clamp<int64_t>(threads * Batch::bytes_needed(plan, rect) / Batch::kBudget, 1, threads);
  return round_up<int64_t>(divide_up(rect.width, strips), 64);
}

OwnedTile compute(const Engine& engine, const BandRecipe& band, const Rect& rect, int threads,
                  const std::stop_token& stop) {
  OwnedTile computed;
  engine.device->run([&](Backend& backend) {
    const OwnedTile source =
        allocate_tile(backend, band.plan.source(), band.plan.source_rect(rect));
    engine.source->read({band.source_band}, View::cells_of(source.tile), stop);
    if (source.tile.mask) read_mask(engine, band, source.tile, stop);
    OwnedTile result = allocate_tile(backend, band.plan.result(), rect);
    const int64_t width = strip_width(engine, band.plan, rect, threads);
    in_parallel(divide_up(rect.width, width), threads, [&](size_t index) {
      const Rect strip{rect.x + static_cast<int64_t>(index) * width, rect.y, width, rect.height};
      backend.run(band.plan, source.tile.as_const(), result.tile.crop(strip.clipped(rect)), stop);
    });
    computed = std::move(result);
  });
  engine.device->count_computed(rect.area());
  return computed;
}

}  // namespace

struct Batch::Output {
  explicit Output(int64_t bytes) : share(bytes) {}

  Share share;
  OwnedTile result;
};

int64_t Batch::bytes_needed(const Plan& plan, const Rect& rect) {
  return plan.source_rect(rect).area() * tile_bytes_per_cell(plan.source()) +
         rect.area() * tile_bytes_per_cell(plan.result());
}

int64_t Batch::bytes_in_flight() { return process_wide<InFlight>().get().bytes; }

Batch::Batch(std::shared_ptr<const Engine> engine, int band, const Rect& rect)
    : band_(band), rect_(rect) {
  const Plan& plan = engine->recipe.bands[band].plan;
  const int64_t result_bytes = rect.area() * tile_bytes_per_cell(plan.result());
  output_ = std::make_shared<Output>(result_bytes);
  auto source_share = std::make_shared<Share>(bytes_needed(plan, rect) - result_bytes);
  const int threads = usable_threads(engine->device->threads());
  task_ =
      std::make_shared<Task>([engine = std::move(engine), share = std::move(source_share),
                              output = output_, band, rect, threads](const std::stop_token& stop) {
        output->result = compute(*engine, engine->recipe.bands[band], rect, threads, stop);
      });
}

const Tile* Batch::result() const {
  return task_->done() && output_->result.memory ? &output_->result.tile : nullptr;
}

}  // namespace gpufilter::plugin
