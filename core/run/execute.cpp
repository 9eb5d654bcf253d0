#include "core/run/execute.h"

#include <algorithm>
#include <vector>

#include "core/kernels/program.h"
#include "core/plan/zones.h"
#include "core/run/pieces.h"

namespace gpufilter {
namespace {

/// Reads the cells of `tile` within `needed`, with coordinates that count from `origin`'s corner.
CellReader reader_of(const Plane& plane, EdgePolicy edge, const Tile& tile, const Rect& needed,
                     const Rect& origin) {
  const Tile from = tile.crop(origin);
  return {.cells = from.cells,
          .mask = plane.encoding.masked ? from.mask : nullptr,
          .pitch = tile.pitch,
          .left = static_cast<int>(needed.x - origin.x),
          .top = static_cast<int>(needed.y - origin.y),
          .right = static_cast<int>(needed.right() - origin.x),
          .bottom = static_cast<int>(needed.bottom() - origin.y),
          .edge = edge,
          .may_be_invalid = plane.encoding.may_be_invalid(),
          .codec = plane.codec};
}

Sink sink_of(const Plane& plane, const Tile& tile, const CellReader& centre, NodataPolicy policy,
             bool empty_is_valid) {
  const Codec& from = centre.codec;
  const Codec& to = plane.codec;
  const bool masked = plane.encoding.masked;
  const bool nodata_is_shared = to.nodata_mask == 0 || (from.nodata_mask == to.nodata_mask &&
                                                        from.nodata_first == to.nodata_first);
  return {.cells = tile.cells,
          .mask = masked ? tile.mask : nullptr,
          .pitch = tile.pitch,
          .width = static_cast<int>(tile.rect.width),
          .height = static_cast<int>(tile.rect.height),
          .codec = to,
          .centre = centre,
          .policy = policy,
          .empty_is_valid = empty_is_valid,
          .keeps_bits = from.type == to.type && from.scaling == to.scaling && nodata_is_shared,
          .plain_float = to.type == DataType::float32 && !to.scaling.applies && !masked &&
                         to.invalid == quiet_nan_bits(DataType::float32)};
}

void run(KernelJob job, Kernels& kernels, Arena& arena) {
  const Arena::Scope scratch(arena);
  if (job.pass->needs_validity) {
    const auto validity = arena.matrix<uint8_t>(job.rect.width, job.rect.height);
    for (Output& output : job.outputs) output.sink.validity = validity;
    const Arena::Scope own_scratch(arena);
    kernels.find_validity(job, arena);
  }
  kernels.run(job, arena);
}

/// A tile for every plane. One between steps takes the memory of another that is no longer read.
std::vector<Tile> lay_out(const Plan& plan, const Tiles& given, const std::vector<Rect>& extents,
                          Arena& arena) {
  const std::vector<Plane>& planes = plan.planes();
  std::vector<int> last_read(planes.size(), -1);
  for (int index = 0; const Step& step : plan.steps()) {
    for (const PlaneId plane : step.reads()) last_read[plane] = index;
    ++index;
  }

  struct Buffer {
    size_t bytes = 0;
    std::vector<PlaneId> tenants;
  };
  std::vector<Buffer> buffers;
  const auto place = [&](PlaneId id, Arena& memory) {
    return memory.tile(extents[id], planes[id].encoding.type, planes[id].encoding.masked);
  };
  for (const Step& step : plan.steps()) {
    for (const Step::Output& output : step.outputs) {
      if (last_read[output.plane] < 0) continue;
      auto buffer = std::ranges::find_if(buffers, [&](const Buffer& candidate) {
        return last_read[candidate.tenants.back()] < planes[output.plane].step;
      });
      if (buffer == buffers.end()) buffer = buffers.emplace(buffer);
      Arena measure;
      (void)place(output.plane, measure);
      buffer->bytes = std::max(buffer->bytes, measure.peak());
      buffer->tenants.push_back(output.plane);
    }
  }

  std::vector<Tile> tiles(planes.size());
  for (const Buffer& buffer : buffers) {
    std::byte* const start = arena.take<std::byte>(buffer.bytes);
    for (const PlaneId id : buffer.tenants) {
      Arena memory(start);
      tiles[id] = place(id, memory);
    }
  }
  for (size_t i = 0; i < given.sources.size(); ++i) {
    // No step writes to a source.
    const ConstTile& source = given.sources[i];
    tiles[plan.sources()[i]] = {source.rect, source.type, const_cast<std::byte*>(source.cells),
                                const_cast<uint8_t*>(source.mask), source.pitch};
  }
  for (size_t i = 0; i < given.results.size(); ++i) tiles[plan.results()[i]] = given.results[i];
  return tiles;
}

/// The step's job for `rect` of the raster, whose cells the tiles hold `shift` columns further on.
KernelJob job_for(const Plan& plan, const Step& step, const Pass& pass,
                  const std::vector<Tile>& tiles, const Rect& rect, int64_t shift) {
  const auto tile_of = [&](PlaneId id) {
    Tile tile = tiles[id];
    tile.rect.x -= shift;
    return tile;
  };
  const auto read = [&](PlaneId id, const Rect& needed) {
    return reader_of(plan.planes()[id], pass.edge, tile_of(id), needed, rect);
  };
  KernelJob job{&pass, rect, read(step.input, plan.reach(pass, rect))};
  for (size_t i = 0; const PlaneId id : step.beside) {
    job.beside.push_back(read(id, pass.reads_around(i++) ? plan.reach(pass, rect) : rect));
  }
  job.own_centres = step.centre == step.input;
  const CellReader centre = job.own_centres ? job.source : read(step.centre, rect);
  for (const auto& [id, formula, empty_is_valid] : step.outputs) {
    job.outputs.push_back({formula, sink_of(plan.planes()[id], tile_of(id).crop(rect), centre,
                                            pass.nodata, empty_is_valid)});
  }
  return job;
}

/// Fills the rest of each row with copies of its first `period` cells.
void repeat_columns(const Plane& plane, const Tile& tile, int64_t period, Kernels& kernels,
                    Arena& arena) {
  if (tile.rect.width <= period) return;
  Pass pass = Pass::pointwise();
  pass.source = plane.encoding;
  pass.prepare();
  for (int64_t done = period; done < tile.rect.width; done *= 2) {
    const Rect to =
        Rect{tile.rect.x + done, tile.rect.y, done, tile.rect.height}.clipped(tile.rect);
    const Rect from{tile.rect.x, to.y, to.width, to.height};
    const CellReader cells = reader_of(plane, pass.edge, tile, from, from);
    run({&pass, from, cells, {{{}, sink_of(plane, tile.crop(to), cells, pass.nodata, false)}}},
        kernels, arena);
  }
}

}  // namespace

void execute(const Plan& plan, const Tiles& given, Kernels& kernels, Arena& arena) {
  const Arena::Scope intermediates(arena);
  const std::vector<Rect> extents = plan.extents(given.rect());
  const std::vector<Tile> tiles = lay_out(plan, given, extents, arena);
  const int64_t width = plan.raster().width;
  for (const Step& step : plan.steps()) {
    Rect all = extents[step.outputs.front().plane];
    all.width = std::min(all.width, width);
    // For a later pass that wraps, cells past the raster's sides are those of its far side.
    for (int64_t shift = all.x - floor_mod(all.x, width); shift < all.right(); shift += width) {
      const Rect rect =
          Rect{all.x - shift, all.y, all.width, all.height}.clipped(whole(plan.raster()));
      for_each_zone(*step.pass, rect, [&](const Pass& pass, const Rect& zone) {
        const Size halo{pass.window.radius_x(), pass.window.radius_y()};
        run_in_pieces(zone, halo, [&](const Rect& piece) {
          if (!kernels.takes(pass, piece.size()) || !program_steps::fits(pass, piece)) return false;
          run(job_for(plan, step, pass, tiles, piece, shift), kernels, arena);
          if (piece != zone && !arena.measuring()) kernels.pause();
          return true;
        });
      });
    }
    for (const Step::Output& output : step.outputs) {
      repeat_columns(plan.planes()[output.plane], tiles[output.plane], width, kernels, arena);
    }
  }
}

}  // namespace gpufilter
