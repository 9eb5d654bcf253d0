#include "cpu/cost.h"

#include <algorithm>
#include <vector>

#include "core/expression/program.h"
#include "core/plan/pass.h"
#include "cpu/convolve/taps.h"
#include "cpu/kernels.h"
#include "cpu/rank/rank_costs.h"

namespace gpufilter {
namespace {

// The figures are nanoseconds per pixel on one thread.

/// Reductions pass over the halo as well, which counts once windows are as large as a tile. Other
/// shapes than rectangles spend little of their time on that, but outgrow the caches.
double halo_factor(const Pass& pass) {
  constexpr double kTileSide = 1024;
  const double across = 1 + pass.window.width / kTileSide;
  return pass.rectangular() ? across * (1 + pass.window.height / kTileSide) : across;
}

double reduce_cost(const Pass& pass) {
  const Codec& codec = pass.source_codec;
  const double runs = pass.rectangular() ? 0 : static_cast<double>(pass.runs.size());
  if (pass.measure == Measure::sums) return codec.narrow() ? 3 + 0.2 * runs : 5 + 0.35 * runs;
  if (pass.reduces_planes()) return 140 + 12 * runs;
  if (pass.measure == Measure::moments) {
    return cpu::sums_squares_exactly(pass) ? 10 + 0.6 * runs : 25 + 2.5 * runs;
  }
  const double one_end = codec.bytes * (0.5 + 0.05 * runs);
  return (pass.measure == Measure::extremes ? 2 : 1) * one_end + (pass.keeps_type ? 0 : 2);
}

double stencil_cost(const Pass& pass) {
  const auto cells = static_cast<double>(pass.cells);
  if (pass.measure == Measure::neighbours) return cells;
  const bool floats = cpu::floats_serve(pass);
  if (pass.measure == Measure::adaptive_mean) return 2 + (floats ? 0.7 : 2.6) * cells;
  if (!floats) return 4 + 0.07 * cells;
  return (pass.missing_is_centre ? 0.6 : 1.3) + 0.033 * cells;
}

double rank_cost(const Pass& pass) { return cpu::RankCosts(pass).per_pixel(); }

double nanoseconds_per_pixel(const Pass& pass) {
  const Window& window = pass.window;

  const int bytes = pass.source_codec.bytes;
  const auto runs = static_cast<double>(pass.runs.size());
  switch (pass.primitive) {
    case Primitive::reduce:
      return reduce_cost(pass) * halo_factor(pass);
    case Primitive::blur:
      if (!pass.rectangular()) return (3 + 0.6 * runs) * halo_factor(pass);
      return (cpu::blurs_in_floats(pass) ? 1 : 3) * (2 + 0.035 * (window.width + window.height));
    case Primitive::stencil:
      return stencil_cost(pass);
    case Primitive::rank:
      return rank_cost(pass);
    case Primitive::frequency:
      return bytes == 1 ? 25 + 2.3 * runs : 80 + 6 * runs;
    case Primitive::pairs:  // as if it needed the matrices
      return 70 + 12 * window.height;
    case Primitive::fit:
      return pass.is_horn()
                 ? 5
                 : 10 + (pass.measure == Measure::plane ? 0.6 : 1.2) * pass.fit_additions();
    case Primitive::rays:
      // As if a third of the cells were sea, each of which walks one whole ray.
      if (pass.measure == Measure::nearest) return 4 + 0.25 * pass.window.radius_y();
      return (pass.in_floats ? 1 : 2) * (2 + 0.6 * pass.ray_rule.directions +
                                         0.06 * static_cast<double>(pass.rays.cells.size()));
    case Primitive::visit:
      return (pass.in_floats ? 1 : 2) * (5 + 0.8 * static_cast<double>(pass.cells));
    case Primitive::program:
      return 3 + 0.2 * pass.program->operations(pass.cells);
    case Primitive::convert:
      break;
  }
  return 1;
}

}  // namespace

double cpu_seconds(const Plan& plan, int64_t pixels) {
  double nanoseconds = 0;
  for (const Step& step : plan.steps()) nanoseconds += nanoseconds_per_pixel(*step.pass);
  return nanoseconds * 1e-9 * static_cast<double>(pixels);
}

double cpu_seconds_alone(const Plan& plan, int64_t width) {
  // What a kernel may spend on a cell that it only reads.
  constexpr double kMostToRead = 8;
  double nanoseconds = 0;
  const int64_t middle = plan.raster().height / 2;
  const std::vector<Rect> extents = plan.extents({0, middle, 1, 1});
  for (const Step& step : plan.steps()) {
    const double each = nanoseconds_per_pixel(*step.pass);
    nanoseconds += static_cast<double>(extents[step.outputs.front().plane].height) * each +
                   (step.pass->window.height - 1) * std::min(each, kMostToRead);
  }
  return nanoseconds * 1e-9 * static_cast<double>(width);
}

}  // namespace gpufilter
