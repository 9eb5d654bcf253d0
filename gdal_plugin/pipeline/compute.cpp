#include "gdal_plugin/pipeline/compute.h"

#include <algorithm>
#include <vector>

#include "core/plan/pass.h"
#include "core/raster/far_nodata.h"
#include "gdal_plugin/pipeline/workers.h"

namespace gpufilter::plugin {
namespace {

OwnedTile read_source(const Engine& engine, Backend& backend, const Plane& plane, const Rect& rect,
                      const std::stop_token& stop) {
  const SourceBand& band = engine.layout.sources.at(plane.band);
  Source& source = plane.band > 0 ? *engine.source : engine.source->other(-plane.band - 1);
  OwnedTile owned = allocate_tile(backend, plane.encoding, rect);
  read_tile(source, std::max(plane.band, 1), band.masking, plane.codec, owned.tile, stop);
  if (band.is_intensity) {
    engine.device->intensity_check().sample(plane.band, plane.codec, owned.tile, source.size());
  }
  return owned;
}

/// For a `rect` of the source's own grid.
std::vector<OwnedTile> compute_all(const Engine& engine, Backend& backend, const Plan& plan,
                                   const Rect& rect, int strips, int threads,
                                   const std::stop_token& stop) {
  Tiles tiles;
  std::vector<OwnedTile> sources;
  for (const PlaneId id : plan.sources()) {
    sources.push_back(
        read_source(engine, backend, plan.planes()[id], plan.source_rect(rect), stop));
    tiles.sources.push_back(sources.back().tile.as_const());
  }
  std::vector<OwnedTile> results = allocate_results(backend, plan, rect);
  for (const OwnedTile& result : results) tiles.results.push_back(result.tile);
  const auto width = round_up<int64_t>(divide_up<int64_t>(rect.width, strips), 64);
  in_parallel(divide_up(rect.width, width), threads, [&](size_t index) {
    const Rect strip{rect.x + static_cast<int64_t>(index) * width, rect.y, width, rect.height};
    backend.run(plan, tiles.crop(plan, strip.clipped(rect)), stop);
  });
  for (size_t i = 0; i < results.size(); ++i)
    avoid_far_nodata(plan.result(i).codec, results[i].tile);
  engine.device->count_computed(rect.area() * std::ssize(results));
  return results;
}

/// How much of a sample to compute at a time.
Size sample_piece(const Engine& engine, const Plan& plan, const Rect& rect) {
  const int64_t columns = std::max<int64_t>(4096, 4 * plan.halo().width);
  return {std::min(divide_up(columns * engine.size.width, plan.raster().width), rect.width),
          engine.skips_rows(plan) ? 1 : rect.height};
}

int64_t bytes_per_cell(const Plan& plan, const std::vector<PlaneId>& planes) {
  int64_t bytes = 0;
  for (const PlaneId id : planes) bytes += tile_bytes_per_cell(plan.planes()[id].encoding);
  return bytes;
}

}  // namespace

int64_t source_bytes_per_cell(const Plan& plan) { return bytes_per_cell(plan, plan.sources()); }
int64_t result_bytes_per_cell(const Plan& plan) { return bytes_per_cell(plan, plan.results()); }

std::vector<OwnedTile> allocate_results(Backend& backend, const Plan& plan, const Rect& rect) {
  std::vector<OwnedTile> results;
  for (const PlaneId id : plan.results()) {
    results.push_back(allocate_tile(backend, plan.planes()[id].encoding, rect));
  }
  return results;
}

int64_t bytes_to_compute(const Engine& engine, const Plan& plan, const Rect& rect) {
  Rect piece = rect;
  int64_t results = rect.area();
  if (engine.samples()) {
    const Size size = sample_piece(engine, plan, rect);
    piece = {rect.x, rect.y, size.width, size.height};
    results += engine.sampling().under(piece).area();
  }
  return engine.source_rect(plan, piece).area() * source_bytes_per_cell(plan) +
         results * result_bytes_per_cell(plan);
}

std::vector<OwnedTile> compute(const Engine& engine, Backend& backend, const Plan& plan,
                               const Rect& rect, int strips, int threads,
                               const std::stop_token& stop) {
  if (!engine.samples()) return compute_all(engine, backend, plan, rect, strips, threads, stop);
  const Sampling sampling = engine.sampling();
  std::vector<OwnedTile> samples = allocate_results(backend, plan, rect);
  for_each_piece(rect, sample_piece(engine, plan, rect), [&](const Rect& piece) {
    const std::vector<OwnedTile> all =
        compute_all(engine, backend, plan, sampling.under(piece), strips, threads, stop);
    for (size_t i = 0; i < all.size(); ++i) {
      const Tile to = samples[i].tile.crop(piece);
      sampling.pick(View::cells_of(all[i].tile), View::cells_of(to));
      if (to.mask) sampling.pick(View::mask_of(all[i].tile), View::mask_of(to));
    }
  });
  return samples;
}

}  // namespace gpufilter::plugin
