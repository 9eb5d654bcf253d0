#include "cpu/cost.h"

#include <algorithm>
#include <ranges>

#include "core/kernels/blur.h"
#include "core/plan/pass.h"
#include "cpu/rank/rank_costs.h"

namespace gpufilter {
namespace {

// The figures are nanoseconds per pixel, measured on one thread of an AMD EPYC.

/// Reductions pass over the halo as well, which counts once windows are as large as a tile.
double halo_factor(const Window& window) {
  constexpr double kTileSide = 1024;
  return (1 + window.width / kTileSide) * (1 + window.height / kTileSide);
}

double reduce_cost(const Pass& pass) {
  const Codec& codec = pass.source_codec;
  const double runs = pass.rectangular() ? 0 : static_cast<double>(pass.runs.size());
  switch (pass.filter.kind) {
    case Kind::min:
    case Kind::max:
      return codec.bytes * (0.5 + 0.05 * runs);
    case Kind::range:
    case Kind::tophat:
    case Kind::blackhat:
      return 2 + codec.bytes * (0.7 + 0.1 * runs);
    case Kind::count:
    case Kind::sum:
    case Kind::mean:
    case Kind::tpi:
      return codec.narrow() ? 3 + 0.2 * runs : 5 + 0.35 * runs;
    default:
      return codec.narrow() ? 10 + 0.6 * runs : 25 + 2 * runs;
  }
}

double rank_cost(const Pass& pass) { return cpu::RankCosts(pass).per_pixel(); }

double nanoseconds_per_pixel(const Pass& pass) {
  const Window& window = pass.window();
  const Kind kind = pass.filter.kind;
  const int bytes = pass.source_codec.bytes;
  const auto runs = static_cast<double>(pass.runs.size());
  const auto cells = static_cast<double>(pass.cells);
  switch (pass.family) {
    case KernelFamily::reduce:
      return reduce_cost(pass) * halo_factor(window);
    case KernelFamily::blur:
      if (!pass.rectangular()) return (3 + 0.4 * runs) * halo_factor(window);
      return (blurs_in_float(pass) ? 1 : 3) * (2 + 0.035 * (window.width + window.height));
    case KernelFamily::stencil:
      if (kind == Kind::sobel) return 9;
      return 2.5 + (kind == Kind::bilateral || kind == Kind::frost ? 2.7 : 0.15) * cells;
    case KernelFamily::rank:
      return rank_cost(pass);
    default:
      return bytes == 1 ? 25 + 2.3 * runs : 80 + 6 * runs;
  }
}

}  // namespace

double cpu_seconds(const Plan& plan, int64_t pixels) {
  double nanoseconds = 0;
  for (const Pass& pass : plan.passes()) nanoseconds += nanoseconds_per_pixel(pass);
  return nanoseconds * 1e-9 * static_cast<double>(pixels);
}

double cpu_seconds_alone(const Plan& plan, int64_t width) {
  // What a kernel may spend on a cell that it only reads.
  constexpr double kMostToRead = 8;
  double nanoseconds = 0;
  int rows = 1;
  for (const Pass& pass : std::views::reverse(plan.passes())) {
    const double each = nanoseconds_per_pixel(pass);
    const int halo = pass.window().height - 1;
    nanoseconds += rows * each + halo * std::min(each, kMostToRead);
    rows += halo;
  }
  return nanoseconds * 1e-9 * static_cast<double>(width);
}

}  // namespace gpufilter
