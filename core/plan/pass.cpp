#include "core/plan/pass.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/filters/result_encoding.h"

namespace gpufilter {
namespace {

std::vector<Run> runs_of(const Window& window) {
  std::vector<Run> runs;
  for (int dx = -window.radius_x(); dx <= window.radius_x(); ++dx) {
    if (window.shape == Shape::square) {
      runs.push_back({dx, -window.radius_y(), window.height});
      continue;
    }
    bool running = false;
    for (int dy = -window.radius_y(); dy <= window.radius_y(); ++dy) {
      const bool held = window.holds(dx, dy);
      if (held && !running) runs.push_back({dx, dy, 0});
      if (held) ++runs.back().length;
      running = held;
    }
  }
  return runs;
}

std::vector<double> bell(int radius, double sigma) {
  // No weight may vanish, even times one from the other axis: where the nearer cells are all
  // missing, the farther ones are the result.
  constexpr double kLeast = 1e-150;
  std::vector<double> weights;
  for (int d = -radius; d <= radius; ++d) {
    const double z = d / sigma;
    weights.push_back(std::max(std::exp(-z * z / 2), kLeast));
  }
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  for (double& weight : weights) weight /= total;
  return weights;
}

KernelFamily family_of(const Pass& pass) {
  switch (pass.filter.kind) {
    case Kind::median:
    case Kind::percentile:
      return KernelFamily::rank;
    case Kind::mode:
    case Kind::minority:
    case Kind::variety:
      return KernelFamily::frequency;
    case Kind::gaussian:
    case Kind::highpass:
    case Kind::unsharp:
      return pass.rectangular() || pass.window().shape != Shape::kernel ? KernelFamily::blur
                                                                        : KernelFamily::stencil;
    case Kind::mean:
    case Kind::sum: {
      const auto marks = [](double weight) { return weight == 0 || weight == 1; };
      return std::ranges::all_of(pass.window().weights, marks) ? KernelFamily::reduce
                                                               : KernelFamily::stencil;
    }
    case Kind::convolve:
    case Kind::sobel:
    case Kind::laplacian:
    case Kind::bilateral:
    case Kind::frost:
      return KernelFamily::stencil;
    default:
      return KernelFamily::reduce;
  }
}

bool needs_survey(const Pass& pass) {
  const Filter& filter = pass.filter;
  const bool gaps = pass.source.may_be_invalid();
  if (filter.nodata == NodataPolicy::propagate && gaps) return true;
  // Extremes keep no count, so they can't tell an empty window from one of the lowest keys.
  const Kind kind = filter.kind;
  const bool extreme = kind == Kind::min || kind == Kind::max || kind == Kind::range ||
                       kind == Kind::tophat || kind == Kind::blackhat;
  return extreme && (!filter.window.holds(0, 0) || (gaps && filter.nodata != NodataPolicy::ignore));
}

Pass make_pass(Filter filter, const Encoding& source, const Encoding& result) {
  Pass pass{.filter = std::move(filter),
            .source = source,
            .result = result,
            .source_codec = make_codec(source),
            .result_codec = make_codec(result)};
  pass.runs = runs_of(pass.window());
  for (const Run& run : pass.runs) pass.cells += run.length;
  pass.family = family_of(pass);
  pass.surveyed = needs_survey(pass);

  const Kind kind = pass.filter.kind;
  if (kind == Kind::median) pass.filter.parameters.q = 50;
  if (blurs(kind) || kind == Kind::bilateral) {
    pass.bell_x = bell(pass.window().radius_x(), pass.filter.parameters.sigma_x);
    pass.bell_y = bell(pass.window().radius_y(), pass.filter.parameters.sigma_y);
  }
  return pass;
}

}  // namespace

std::string_view name_of(KernelFamily family) {
  constexpr std::array<std::string_view, kKernelFamilies> kNames{"reduce", "blur", "stencil",
                                                                 "rank", "frequency"};
  return kNames[static_cast<size_t>(family)];
}

void append_passes(const Filter& filter, const Encoding& source, std::vector<Pass>& passes) {
  const Encoding result = result_encoding(filter, source);
  const bool opens = filter.kind == Kind::open || filter.kind == Kind::tophat;
  const bool closes = filter.kind == Kind::close || filter.kind == Kind::blackhat;
  if (!opens && !closes) {
    passes.push_back(make_pass(filter, source, result));
    return;
  }

  Filter first = filter;
  first.kind = opens ? Kind::min : Kind::max;
  first.type.reset();
  if (first.nodata == NodataPolicy::holes) first.nodata = NodataPolicy::fill;
  const Encoding between = result_encoding(first, source);
  passes.push_back(make_pass(std::move(first), source, between));

  Filter second = filter;
  if (filter.kind == Kind::open) second.kind = Kind::max;
  if (filter.kind == Kind::close) second.kind = Kind::min;
  std::ranges::reverse(second.window.weights);
  passes.push_back(make_pass(std::move(second), between, result));
  passes.back().second = true;
}

}  // namespace gpufilter
