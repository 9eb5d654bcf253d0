// Weighted sums of any window, in floats.
//
// The sums are of each cell's rise from an origin, which is a cell of the window or is smaller than
// one. So flat ground gives its exact answer, and high ground keeps its digits.
#include <algorithm>
#include <cmath>
#include <tuple>

#include "core/kernels/finish.h"
#include "core/kernels/stencil.h"
#include "cuda/convolve/sweep.cuh"
#include "cuda/convolve/total.cuh"

#ifndef SWB
#define SWB 4
#endif
namespace gpufilter::cuda {
namespace {

struct Arguments {
  SweepJob sweep;
  ManyOutputs outputs;
  bool plain;  ///< as `stores_plainly`
  bool missing_is_centre;
  /// Whether a window can be empty, and its weights can cancel so that it only seems so.
  bool weights_hide_cells;
  int2 anchor;         ///< the cell that origins come from
  float void_anchor;   ///< stands in for a missing one: 0, or infinity if its result isn't needed
  float whole_weight;  ///< of a window that misses nothing, as `valid_weights` adds it up
  double exact_weight;
  double unit;  ///< the power of two that the table's weights were divided by
};

template <int Rows>
using Floats = std::array<float, Rows>;

/// With `Shared`, all are the anchor that is nearest 0, so that a loaded value is subtracted once.
template <int Rows, bool Shared>
__device__ __forceinline__ Floats<Rows> origins_of(Floats<Rows> anchors, float void_anchor) {
  if constexpr (Shared) {
    float least = INFINITY;
#pragma unroll
    for (float anchor : anchors) {
      if (isnan(anchor)) anchor = void_anchor;
      if (fabsf(anchor) < fabsf(least)) least = anchor;
    }
    anchors.fill(least);
  }
#pragma unroll
  for (float& anchor : anchors) anchor = isfinite(anchor) ? anchor : 0;
  return anchors;
}

template <size_t Rows>
__device__ __forceinline__ auto values_of(const std::array<Total<float>, Rows>& totals) {
  Floats<Rows> values;
#pragma unroll
  for (size_t i = 0; i < Rows; ++i) values[i] = totals[i].value();
  return values;
}

/// Σw(v − origin) of the valid cells. It isn't finite if a cell isn't, or if it overflows.
template <int Rows, bool Shared>
__device__ __forceinline__ Floats<Rows> rises(Sweep<Rows>& sweep, const Floats<Rows>& origins) {
  const auto rise = [&](bool regular, float value, int i) {
    return regular || !isnan(value) ? value - origins[i] : 0;
  };
  std::array<Total<float>, Rows> totals{};
  sweep.template run<true>(
      [&](auto regular, float value) { return Shared ? rise(regular, value, 0) : value; },
      [&](auto regular, int i, float value, Tap tap) {
        totals[i].add(tap.weight, Shared ? value : rise(regular, value, i));
      },
      [&](int i) { totals[i].settle_finite(); });
  return values_of(totals);
}

/// Σw of the valid cells, with only the `bits` of each weight.
template <int Rows>
__device__ __forceinline__ Floats<Rows> valid_weights(Sweep<Rows>& sweep, unsigned bits) {
  std::array<Total<float>, Rows> totals{};
  sweep.template run<false>([](auto, float value) { return isnan(value) ? 0.0F : 1.0F; },
                            [&](auto, int i, float valid, Tap tap) {
                              totals[i].add(__uint_as_float(__float_as_uint(tap.weight) & bits),
                                            valid);
                            },
                            [&](int i) { totals[i].settle_finite(); });
  return values_of(totals);
}

/// No sum of the largest window overflows when its values are this much smaller.
constexpr float kShrink = 0x1p-20F;

/// kShrink·Σwv, for windows that hold an infinity or a huge value.
template <int Rows>
__device__ __forceinline__ Floats<Rows> shrunk_sums(Sweep<Rows>& sweep,
                                                    const Floats<Rows>& stand_ins) {
  std::array<Total<float>, Rows> totals{};
  sweep.template run<false>([](auto, float value) { return value * kShrink; },
                            [&](auto, int i, float value, Tap tap) {
                              totals[i].add(tap.weight, isnan(value) ? stand_ins[i] : value);
                            },
                            [&](int i) { totals[i].settle(); });
  return values_of(totals);
}

__device__ __noinline__ void store_any(const ManyOutputs& outputs, double sum, double weight,
                                       bool empty, int x, int y) {
  outputs.finish(stencil_steps::WeightedSum::Finisher{},
                 stencil_steps::WeightedSum{sum, weight, !empty}, x, y);
}

/// Calls `window(i)` for the Sums of each result, which have no centre yet.
template <int Rows, class Window>
__device__ __forceinline__ void store(const Arguments& a, const Sweep<Rows>& sweep,
                                      const Floats<Rows>& centres, const Window& window) {
  const Sink& sink = a.outputs.first.sink;
  with_formula<Measure::sums>(a.outputs.first.formula, [&](const auto& formula) {
    float* cells = sink.row<float>(sweep.y()) + sweep.x();
    for_results(sweep, sink, [&](int i, int /*y*/) {
      Sums<double> sums = window(i);
      sums.stored_centre = centres[i];
      const auto value = static_cast<float>(formula(sums));
      cells[i * static_cast<int>(sink.pitch)] =
          isnan(value) || isnan(centres[i]) ? kMissing<float> : value;
    });
  });
}

template <int Rows, bool Shared>
__global__ void __launch_bounds__(kSweepThreads, Rows == 8 ? SWB : 2)
    sums_kernel(const __grid_constant__ Arguments a) {
  const Sink& sink = a.outputs.first.sink;
  Sweep<Rows> sweep(a.sweep);
  const Floats<Rows> origins =
      origins_of<Rows, Shared>(sweep.cells_at(a.anchor.x, a.anchor.y), a.void_anchor);
  if (a.plain && !sweep.regular() && all_missing(sweep.cells_at(0, 0))) {
    return for_results(sweep, sink,
                       [&](int, int y) { sink.row<float>(y)[sweep.x()] = kMissing<float>; });
  }
  Floats<Rows> sums = rises<Rows, Shared>(sweep, origins);
  const Floats<Rows> centres = sweep.cells_at(0, 0);

  // Where no cell is missing, this gives the same bits as the rest.
  bool finite = true;
#pragma unroll
  for (const float sum : sums) finite &= isfinite(sum);
  if (__syncthreads_and(finite) != 0 && sweep.regular() && a.plain) {
    return store<Rows>(a, sweep, centres, [&](int i) {
      return Sums<double>{a.exact_weight * a.unit,
                          fma(double{origins[i]}, a.exact_weight, double{sums[i]}) * a.unit};
    });
  }

  Floats<Rows> weights;
  weights.fill(a.whole_weight);
  unsigned empty = 0;
#pragma unroll 1
  for (int round = a.weights_hide_cells ? 0 : 1; round < 2 && !sweep.regular(); ++round) {
    weights = valid_weights(sweep, round == 0 ? 0x7fffffff : 0xffffffff);
    if (a.missing_is_centre || (round == 1 && a.weights_hide_cells)) continue;
#pragma unroll
    for (int i = 0; i < Rows; ++i) empty |= weights[i] == 0 ? 1U << i : 0;
  }

  Floats<Rows> stand_ins{};
#pragma unroll
  for (int i = 0; i < Rows; ++i) {
    if (!a.missing_is_centre || isnan(centres[i])) continue;
    const float missed = a.whole_weight - weights[i];
    if (missed != 0 || isinf(centres[i])) sums[i] = fmaf(centres[i] - origins[i], missed, sums[i]);
    weights[i] = a.whole_weight;
    stand_ins[i] = centres[i] * kShrink;
    finite &= isfinite(sums[i]);
  }
  Floats<Rows> shrunk{};
  if (__syncthreads_and(finite) == 0) shrunk = shrunk_sums<Rows>(sweep, stand_ins);

  for_results(sweep, sink, [&](int i, int y) {
    const double weight = weights[i] == a.whole_weight ? a.exact_weight : weights[i];
    const double sum = isfinite(sums[i]) ? fma(double{origins[i]}, weight, double{sums[i]})
                                         : shrunk[i] / double{kShrink};
    store_any(a.outputs, sum * a.unit, weight * a.unit, (empty >> i & 1U) != 0, sweep.x(), y);
  });
}

/// The heaviest of the cells in the rows nearest the centre's.
int2 anchor_of(const Pass& pass) {
  const auto merit = [&](int2 cell) {
    return std::tuple(-std::abs(cell.y), std::abs(pass.window.weight(cell.x, cell.y)),
                      -std::abs(cell.x));
  };
  const auto nearest = [](const Run& run) {
    return int2{run.dx, std::clamp(0, run.dy, run.dy + run.length - 1)};
  };
  return nearest(
      std::ranges::max(pass.runs, {}, [&](const Run& run) { return merit(nearest(run)); }));
}

float whole_weight_of(const Panels& panels, const std::vector<Taps>& weights) {
  Total<float> total{};
  for (const Stroke& stroke : panels.strokes) {
    for (int i = 0; i < stroke.length; ++i) total.add(weights[stroke.taps + i / 4][i % 4], 1);
    if (stroke.settles != 0) total.settle_finite();
  }
  return total.value();
}

}  // namespace

void sweep_sums(const Launcher& launcher, const KernelJob& job, Arena& arena) {
  const Pass& pass = *job.pass;
  const Window& window = pass.window;
  const auto [least, greatest] = window.weights.empty() ? std::ranges::minmax_result<double>{1, 1}
                                                        : std::ranges::minmax(window.weights);
  const double unit = std::exp2(std::ilogb(std::max(-least, greatest)));
  const Panels panels(pass);
  double exact_weight = 0;
  const std::vector<Taps> weights = panels.table([&](int dx, int dy) {
    const double weight = window.weight(dx, dy) / unit;
    exact_weight += weight;
    return std::copysign(std::max(std::abs(weight), kLeastFloatWeight), weight);
  });
  const auto [placed_panels, strokes, taps, outputs] =
      launcher.place_all(arena, panels.panels, panels.strokes, weights, job.outputs);

  const int2 anchor = anchor_of(pass);
  const bool needless_if_missing = anchor.x == 0 && anchor.y == 0 && stores_plainly(job);
  const auto launch = [&]<int Rows, bool Shared>() {
    const auto lead = static_cast<int>(floor_mod<int64_t>(job.rect.y, Rows));
    launcher.launch(
        sums_kernel<Rows, Shared>, Sweep<Rows>::grid(job.sink(), lead), kSweepThreads, 0,
        Arguments{.sweep = {job.source, placed_panels, static_cast<int>(panels.panels.size()),
                            strokes, taps, taps, lead},
                  .outputs = {job.outputs.front(), outputs, static_cast<int>(job.outputs.size())},
                  .plain = stores_plainly(job),
                  .missing_is_centre = pass.missing_is_centre,
                  .weights_hide_cells = least < 0 && greatest > 0 && !pass.missing_is_centre,
                  .anchor = anchor,
                  .void_anchor = needless_if_missing ? INFINITY : 0,
                  .whole_weight = whole_weight_of(panels, weights),
                  .exact_weight = exact_weight,
                  .unit = unit});
  };
  // Any job that has one of a group's results must hold the anchors of all.
  const int most_rows = window.radius_y() - std::abs(anchor.y) + 1;
  if (most_rows >= 16) return launch.operator()<16, true>();
  if (most_rows >= 8) return launch.operator()<8, true>();
  launch.operator()<8, false>();
}

}  // namespace gpufilter::cuda
