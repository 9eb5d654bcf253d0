#include "gdal_plugin/pipeline/compute.h"

#include <algorithm>
#include <vector>

#include "core/plan/pass.h"
#include "core/raster/far_nodata.h"
#include "gdal_plugin/pipeline/workers.h"

namespace gpufilter::plugin {
namespace {

void read_mask(const Engine& engine, const ResultBand& band, const Tile& tile,
               const std::stop_token& stop) {
  if (band.reads_mask) {
    engine.source->read({band.source_band, true}, View::mask_of(tile), stop);
  } else {
    std::fill_n(tile.mask, tile.rect.area(), 255);
  }
  if (engine.layout.source_alpha == 0) return;

  // As Float32, since a conversion to Byte would turn an alpha of 0.3 into 0.
  constexpr int64_t kRows = 32;
  std::vector<float> alpha(tile.rect.width * kRows);
  for_each_piece(tile.rect, {tile.rect.width, kRows}, [&](const Rect& rows) {
    engine.source->read({engine.layout.source_alpha}, View::packed(rows, GDT_Float32, alpha.data()),
                        stop);
    uint8_t* const mask = tile.crop(rows).mask;
    for (int64_t i = 0; i < rows.area(); ++i) mask[i] = alpha[i] == 0 ? 0 : mask[i];
  });
}

/// For a `rect` of the source's own grid.
OwnedTile compute_all(const Engine& engine, Backend& backend, const ResultBand& band,
                      const Rect& rect, int strips, int threads, const std::stop_token& stop) {
  const Plan& plan = band.plan;
  const OwnedTile source = allocate_tile(backend, plan.source(), plan.source_rect(rect));
  engine.source->read({band.source_band}, View::cells_of(source.tile), stop);
  if (source.tile.mask) read_mask(engine, band, source.tile, stop);
  mark_far_nodata(plan.passes().front().source_codec, source.tile);

  OwnedTile result = allocate_tile(backend, plan.result(), rect);
  const auto width = round_up<int64_t>(divide_up<int64_t>(rect.width, strips), 64);
  in_parallel(divide_up(rect.width, width), threads, [&](size_t index) {
    const Rect strip{rect.x + static_cast<int64_t>(index) * width, rect.y, width, rect.height};
    run_plan(backend, plan, source.tile.as_const(), result.tile.crop(strip.clipped(rect)), stop);
  });
  avoid_far_nodata(plan.passes().back().result_codec, result.tile);
  engine.device->count_computed(rect.area());
  return result;
}

/// How much of a sample to compute at a time.
Size sample_piece(const Engine& engine, int band, const Rect& rect) {
  const Plan& plan = engine.layout.bands[band].plan;
  const int64_t columns = std::max<int64_t>(4096, 4 * plan.halo().width);
  return {std::min(divide_up(columns * engine.size.width, plan.raster().width), rect.width),
          engine.skips_rows(band) ? 1 : rect.height};
}

}  // namespace

int64_t bytes_to_compute(const Engine& engine, int band, const Rect& rect) {
  const Plan& plan = engine.layout.bands[band].plan;
  Rect piece = rect;
  int64_t results = rect.area();
  if (engine.samples()) {
    const Size size = sample_piece(engine, band, rect);
    piece = {rect.x, rect.y, size.width, size.height};
    results += engine.sampling().under(piece).area();
  }
  return engine.source_rect(band, piece).area() * tile_bytes_per_cell(plan.source()) +
         results * tile_bytes_per_cell(plan.result());
}

OwnedTile compute(const Engine& engine, Backend& backend, int band, const Rect& rect, int strips,
                  int threads, const std::stop_token& stop) {
  const ResultBand& layout = engine.layout.bands[band];
  if (!engine.samples()) return compute_all(engine, backend, layout, rect, strips, threads, stop);

  const Sampling sampling = engine.sampling();
  OwnedTile sample = allocate_tile(backend, layout.plan.result(), rect);
  for_each_piece(rect, sample_piece(engine, band, rect), [&](const Rect& piece) {
    const OwnedTile all =
        compute_all(engine, backend, layout, sampling.under(piece), strips, threads, stop);
    const Tile to = sample.tile.crop(piece);
    sampling.pick(View::cells_of(all.tile), View::cells_of(to));
    if (to.mask) sampling.pick(View::mask_of(all.tile), View::mask_of(to));
  });
  return sample;
}

}  // namespace gpufilter::plugin
