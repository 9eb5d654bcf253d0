#include "cuda/method.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/expression/program.h"

namespace gpufilter::cuda {
namespace {

Method rank_method(const Pass& pass) {
  if (pass.measure == Measure::spread) {
    const bool small = pass.in_floats && pass.cells <= kMostSortedCells;
    return small ? Method::sorted_window : Method::sorted_patches;
  }
  const Window& window = pass.window;
  const DataType type = pass.source.type;
  // A window's bits must fit a thread's registers, and all planes a block's shared memory. With 32
  // planes sorting wins sooner, unless the window is too thin for short walks.
  const bool sorts_sooner = bytes_of(type) == 8 || (bytes_of(type) == 4 && pass.cells >= 400);
  const int most_side = sorts_sooner ? 31 : 39;
  if (std::max(window.width, window.height) > most_side) return Method::sorted_patches;

  // Past 11 a network's values no longer fit the registers.
  const bool network = pass.suits_network(11) && type != DataType::float16 && pass.keeps_type &&
                       pass.nodata != NodataPolicy::holes;
  return network ? Method::median_network : Method::bit_planes;
}

/// A small window's cells are quicker to add up one by one. With a centre for their origin, floats
/// lose nothing by it.
bool sweeps_sooner(const Pass& pass) {
  return pass.measure == Measure::sums && pass.in_floats && pass.counts_centre() &&
         std::max(pass.window.width, pass.window.height) <= 7;
}

/// Whether one thread would take so long over a program's result that short launches would leave
/// the GPU mostly idle.
bool shares_window(const Pass& pass) {
  return pass.program->statistic && pass.cells >= 81 &&
         pass.program->operations(pass.cells) > 20000;
}

/// For each run of the window.
double outline_cost(const Pass& pass, double double_cost) {
  if (pass.reduces_planes()) return 70 * (pass.in_floats ? 1 : double_cost);
  if (pass.measure != Measure::sums && pass.measure != Measure::moments) return 12;
  const double doubles = pass.measure == Measure::sums ? 5 : 20;
  return 30 + (pass.in_floats ? 0 : doubles * double_cost);
}

double instructions_per_result(const Pass& pass, double double_cost) {
  const Window& window = pass.window;
  const auto runs = static_cast<double>(pass.runs.size());
  const double bits = 8.0 * bytes_of(pass.source.type);
  const double side = patch_side(pass);
  const double patch = (side + window.width - 1) * (side + window.height - 1);
  const double sorting = patch / (side * side) * 40 * bits;
  const double each_real = pass.in_floats ? 1 : double_cost;
  switch (method_for(pass)) {
    case Method::reduce_small_rectangle:
    case Method::reduce_rectangle:
      if (pass.reduces_planes()) return 200 + 400 * each_real;
      return 300 + (pass.in_floats ? 40 : 100) * double_cost;
    case Method::reduce_runs:
      return 200 + 40 * double_cost + runs * outline_cost(pass, double_cost);
    case Method::blur:
      return 100 + 2 * (window.width + window.height) * each_real;
    case Method::round_blur:
      return 100 + (window.width + window.height) * (10 + (pass.in_floats ? 0 : 2 * double_cost));
    case Method::sweep: {
      const double each = pass.measure == Measure::adaptive_mean ? 10 : 1.5;
      return 60 + 15 * double_cost + each * (static_cast<double>(pass.cells) + 2 * runs);
    }
    case Method::stencil:
    case Method::stencil_by_warps: {
      const bool exponential = pass.measure == Measure::adaptive_mean;
      return 100 + static_cast<double>(pass.cells) * (20 + (exponential ? 50 : 5) * double_cost);
    }
    case Method::median_network:
    case Method::bit_planes:
      return 200 + 16 * bits * std::max(window.width, window.height);
    case Method::sorted_window:
      return 300 + 25 * static_cast<double>(pass.cells);
    case Method::sorted_patches:  // as if the buckets did it all
      return sorting + 100 * runs +
             (pass.measure == Measure::spread ? 80000 + 2000 * each_real : 10000);
    case Method::pairs:  // as if it needed the matrices, which wait the longer the larger they are
      return 1000 + 100 * each_real + 30 * double_cost +
             std::max(400 * runs,
                      0.5 * pass.pairing.levels * pass.pairing.levels * std::sqrt(runs));
    case Method::histogram:
      return pass.source_codec.bytes == 1 ? 4000 + 100 * runs : 40000 + 1000 * runs;
    case Method::horn:
      return 150 * each_real;
    case Method::power_sums:  // some pieces need doubles too
      return (200 + pass.fit_additions() * (pass.measure == Measure::plane ? 15 : 30)) *
             (pass.in_floats ? 1 + double_cost / 4 : double_cost);
    case Method::rays:
      return (50.0 * pass.ray_rule.directions + 5 * static_cast<double>(pass.rays.cells.size())) *
             each_real;
    case Method::visits:
      return (100 + 25 * static_cast<double>(pass.cells)) * each_real;
    case Method::interpreter:
    case Method::interpreter_by_warps:
      return 100 + pass.program->operations(pass.cells) * (12 + 2 * each_real);
    case Method::pointwise:
      return 50;
    case Method::histogram_or_walk:
      break;
  }
  return sorting + 20 * patch;
}

}  // namespace

Method reduce_method(const Pass& pass) {
  if (!pass.rectangular()) return Method::reduce_runs;
  // Past this a block of the one kernel is mostly halo, and a pyramid of totals starts to pay.
  const bool small = std::max(pass.window.width, pass.window.height) <= 63;
  return small ? Method::reduce_small_rectangle : Method::reduce_rectangle;
}

Method method_for(const Pass& pass) {
  switch (pass.primitive) {
    case Primitive::reduce:
      return sweeps_sooner(pass) ? Method::sweep : reduce_method(pass);
    case Primitive::blur:
      return pass.rectangular() ? Method::blur : Method::round_blur;
    case Primitive::stencil:
      if (pass.in_floats && pass.measure != Measure::neighbours) return Method::sweep;
      // A launch can't be shorter than one result takes, so a large window is shared out.
      return pass.cells > 8000 ? Method::stencil_by_warps : Method::stencil;
    case Primitive::rank:
      return rank_method(pass);
    case Primitive::pairs:
      return Method::pairs;
    case Primitive::fit:
      return pass.is_horn() ? Method::horn : Method::power_sums;
    case Primitive::rays:
      return Method::rays;
    case Primitive::visit:
      return Method::visits;
    case Primitive::program:
      return shares_window(pass) ? Method::interpreter_by_warps : Method::interpreter;
    case Primitive::convert:
      return Method::pointwise;
    case Primitive::frequency:
      break;
  }
  // Past this many cells, a count for each 16-bit value is quicker than a walk.
  constexpr int kMostWalked = 700;
  const bool numbered =
      pass.source_codec.bytes == 1 ||
      (pass.measure == Measure::shares && pass.source_codec.narrow() && pass.cells > kMostWalked);
  return numbered ? Method::histogram : Method::histogram_or_walk;
}

std::string_view name_of(Method method) {
  constexpr std::array<std::string_view, 22> kNames{"separable reduction in one kernel",
                                                    "separable reduction",
                                                    "reduction by outline",
                                                    "separable convolution",
                                                    "convolution by columns",
                                                    "stencil in floats",
                                                    "stencil",
                                                    "stencil by warps",
                                                    "sorting network",
                                                    "sorted window",
                                                    "bit planes",
                                                    "sorted patches",
                                                    "sliding histogram",
                                                    "sliding histogram or sorted walk",
                                                    "sliding pairs",
                                                    "3 by 3 gradient",
                                                    "sums of powers",
                                                    "rays",
                                                    "visits",
                                                    "interpreter",
                                                    "interpreter by warps",
                                                    "pointwise"};
  return kNames[static_cast<size_t>(method)];
}

int patch_side(const Pass& pass) {
  const int side = std::max(pass.window.width, pass.window.height);
  // A walk visits the whole patch for each result, so its patches are as small as sorting allows.
  if (pass.primitive == Primitive::frequency) return side <= 49 ? 16 : 32;
  // A larger patch sorts less halo per result, but has more cells between those of one window.
  if (side <= 49) return 64;
  return side <= 101 ? 128 : 256;
}

int least_parallel_results(const Pass& pass) {
  const Method method = method_for(pass);
  if (method == Method::sweep) return 4096;  // a block's
  if (method == Method::rays) return 1024;
  if (method == Method::interpreter) return 512;
  // In these a result has a warp to itself, or even a block.
  return method == Method::stencil_by_warps || method == Method::round_blur ? 4 : 64;
}

double instructions(const Pass& pass, Size results, double double_cost) {
  const Rect padded = pass.padded({0, 0, results.width, results.height});
  const Method method = method_for(pass);
  int64_t columns = results.width;
  if (method == Method::reduce_rectangle || method == Method::blur) columns = padded.width;
  if (method == Method::round_blur) {
    columns += divide_up<int64_t>(results.width, kRoundSpan) * (pass.window.width - 1);
  }
  constexpr double kReadingOneCell = 40;
  return static_cast<double>(columns * results.height) *
             instructions_per_result(pass, double_cost) +
         static_cast<double>(padded.area()) * kReadingOneCell;
}

}  // namespace gpufilter::cuda
