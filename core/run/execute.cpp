#include "core/run/execute.h"

#include <algorithm>
#include <vector>

#include "core/run/pieces.h"

namespace gpufilter {
namespace {

/// What `pass` reads of `tile`, which is `needed`, with coordinates that count from `origin`.
CellReader view_of(const Pass& pass, const ConstTile& tile, const Rect& needed,
                   const Rect& origin) {
  const ConstTile from = tile.crop(origin);
  return {.cells = from.cells,
          .mask = pass.source.masked ? from.mask : nullptr,
          .pitch = tile.pitch,
          .left = static_cast<int>(needed.x - origin.x),
          .top = static_cast<int>(needed.y - origin.y),
          .right = static_cast<int>(needed.right() - origin.x),
          .bottom = static_cast<int>(needed.bottom() - origin.y),
          .edge = pass.filter.edge,
          .may_be_invalid = pass.source.may_be_invalid(),
          .codec = pass.source_codec};
}

Sink sink_of(const Pass& pass, const Tile& tile, const CellReader& centre) {
  const Codec& from = centre.codec;
  const Codec& to = pass.result_codec;
  const bool nodata_is_shared = to.nodata_mask == 0 || (from.nodata_mask == to.nodata_mask &&
                                                        from.nodata_first == to.nodata_first);
  return {.cells = tile.cells,
          .mask = pass.result.masked ? tile.mask : nullptr,
          .pitch = tile.pitch,
          .width = static_cast<int>(tile.rect.width),
          .height = static_cast<int>(tile.rect.height),
          .codec = to,
          .centre = centre,
          .policy = pass.filter.nodata,
          .empty_is_valid = pass.filter.kind == Kind::count,
          .keeps_bits = from.type == to.type && from.scale == to.scale &&
                        from.offset == to.offset && nodata_is_shared,
          .plain_float = to.type == DataType::float32 && !to.scaled && !pass.result.masked &&
                         to.invalid == quiet_nan_bits(DataType::float32)};
}

void run(KernelJob job, Kernels& kernels, Arena& arena) {
  const Arena::Scope scratch(arena);
  if (job.pass->surveyed) {
    job.sink.survey = arena.matrix<uint8_t>(job.rect.width, job.rect.height);
    KernelJob survey = job;
    survey.survey = true;
    const Arena::Scope survey_scratch(arena);
    kernels.reduce(survey, arena);
  }
  switch (job.pass->family) {
    case KernelFamily::reduce:
      return kernels.reduce(job, arena);
    case KernelFamily::blur:
      return kernels.blur(job, arena);
    case KernelFamily::stencil:
      return kernels.stencil(job, arena);
    case KernelFamily::rank:
      return kernels.rank(job, arena);
    case KernelFamily::frequency:
      return kernels.frequency(job, arena);
  }
}

/// Room for the results between passes. A second pass reads the two before it, so three buffers
/// in turn serve a chain of any length.
class Relay {
 public:
  Relay(const Plan& plan, const std::vector<Rect>& stages, Arena& arena) {
    const std::vector<Pass>& passes = plan.passes();
    for (size_t turn = 0; turn < kBuffers; ++turn) {
      size_t bytes = 0;
      for (size_t i = turn; i + 1 < passes.size(); i += kBuffers) {
        Arena measure;
        (void)lay_out(passes[i], stages[i + 1], measure);
        bytes = std::max(bytes, measure.peak());
      }
      buffers_.push_back(arena.take<std::byte>(bytes));
    }
  }

  [[nodiscard]] Tile tile(size_t index, const Pass& pass, const Rect& rect) const {
    Arena buffer(buffers_[index % kBuffers]);
    return lay_out(pass, rect, buffer);
  }

 private:
  static constexpr size_t kBuffers = 3;

  static Tile lay_out(const Pass& pass, const Rect& rect, Arena& arena) {
    return arena.tile(rect, pass.result.type, pass.result.masked);
  }

  std::vector<std::byte*> buffers_;
};

}  // namespace

void execute(const Plan& plan, const ConstTile& source, const Tile& result, Kernels& kernels,
             Arena& arena) {
  const Arena::Scope intermediates(arena);
  const std::vector<Pass>& passes = plan.passes();
  const std::vector<Rect> stages = plan.stages(result.rect);
  const Relay relay(plan, stages, arena);

  ConstTile input = source;
  ConstTile earlier;
  for (size_t i = 0; i < passes.size(); ++i) {
    const Pass& pass = passes[i];
    const Rect& rect = stages[i + 1];
    const Tile output = i + 1 < passes.size() ? relay.tile(i, pass, rect) : result;
    const Size reach{pass.window().radius_x(), pass.window().radius_y()};
    run_in_pieces(rect, reach, [&](const Rect& part) {
      if (!kernels.takes(pass, part.size())) return false;
      const CellReader read = view_of(pass, input, pass.padded(part).clipped(stages[i]), part);
      const CellReader centre = pass.second ? view_of(passes[i - 1], earlier, part, part) : read;
      run({&pass, part, read, sink_of(pass, output.crop(part), centre)}, kernels, arena);
      if (part != rect && !arena.measuring()) kernels.pause();
      return true;
    });
    earlier = input;
    input = output.as_const();
  }
}

}  // namespace gpufilter
