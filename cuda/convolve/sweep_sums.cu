// Weighted sums of any window, in floats.
#include <algorithm>
#include <cmath>

#include "core/kernels/finish.h"
#include "core/kernels/stencil.h"
#include "cuda/convolve/float_sums.cuh"
#include "cuda/convolve/sweep.cuh"
#include "cuda/convolve/total.cuh"

namespace gpufilter::cuda {
namespace {

struct Arguments {
  SweepJob sweep;
  ManyOutputs outputs;
  Weighing weighing;
  bool plain;  ///< as `finishes_in_floats`
  /// What a missing anchor counts as: 0, or if its result isn't needed infinity, which is never
  /// chosen.
  float void_anchor;
  float unit;
  float weight;  ///< of a whole window, times `unit`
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
  for (float& anchor : anchors) anchor = fabsf(anchor) < kOrdinary ? anchor : 0;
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

/// Whether floats can take a sum further.
__device__ __forceinline__ bool moderate(float sum) { return fabsf(sum) < 1e6F * kOrdinary; }

template <int Rows>
__device__ __forceinline__ bool all_moderate(const Floats<Rows>& sums) {
  bool all = true;
#pragma unroll
  for (const float sum : sums) all &= moderate(sum);
  return __syncthreads_and(all) != 0;
}

template <int Rows, bool Shared>
__global__ void __launch_bounds__(kSweepThreads, Rows == 8 ? 4 : 3)
    sums_kernel(GPUFILTER_IN_PLACE Arguments a) {
  const Sink& sink = a.outputs.first.sink;
  const Weighing& weighing = a.weighing;
  Sweep<Rows> sweep(a.sweep);
  const Floats<Rows> origins =
      origins_of<Rows, Shared>(sweep.cells_at(weighing.anchor.x, weighing.anchor.y), a.void_anchor);
  if (a.plain && !sweep.regular() && all_missing(sweep.cells_at(0, 0))) {
    return for_results(sweep, sink,
                       [&](int, int y) { sink.row<float>(y)[sweep.x()] = kMissing<float>; });
  }
  Floats<Rows> sums = rises<Rows, Shared>(sweep, origins);

  Floats<Rows> weights;
  weights.fill(weighing.whole);
  unsigned empty = 0;
#pragma unroll 1
  for (int round = weighing.may_be_empty ? 0 : 1; round < 2 && !sweep.regular(); ++round) {
    // Weights can cancel, so the first round adds up their sizes.
    weights = valid_weights(sweep, round == 0 ? 0x7fffffff : 0xffffffff);
#pragma unroll
    for (int i = 0; i < Rows; ++i) empty |= round == 0 && weights[i] == 0 ? 1U << i : 0;
  }
  const Floats<Rows> centres = sweep.cells_at(0, 0);
  if (weighing.missing_is_centre && !sweep.regular()) {
#pragma unroll
    for (int i = 0; i < Rows; ++i) {
      const float missed = weighing.whole - weights[i];
      if ((missed != 0 && !isnan(centres[i])) || isinf(centres[i])) {
        sums[i] = fmaf(centres[i] - origins[i], missed, sums[i]);
      }
      weights[i] = weighing.whole;
    }
  }

  if (a.plain) {
    with_formula<Measure::sums>(a.outputs.first.formula, [&](const auto& formula) {
      store_plainly(sink, sweep.x(), sweep.y(), centres, [&](int i) {
        const float weight = weights[i] == weighing.whole ? a.weight : weights[i] * a.unit;
        return formula(Sums<float>{weight,
                                   __fmul_rn(sums[i], a.unit),
                                   centres[i],
                                   (empty >> i & 1U) != 0,
                                   {},
                                   origins[i]});
      });
    });
  }
  Floats<Rows> shrunk{};
  if (!all_moderate<Rows>(sums)) {
#pragma unroll
    for (int i = 0; i < Rows; ++i)
      shrunk[i] = weighing.missing_is_centre ? centres[i] * kShrink : 0;
    shrunk = shrunk_sums<Rows>(sweep, shrunk);
  } else if (a.plain) {
    return;
  }
  for_results(sweep, sink, [&](int i, int y) {
    if (a.plain && moderate(sums[i])) return;
    const double weight = weights[i] == weighing.whole ? weighing.exact : weights[i];
    const double sum = moderate(sums[i]) ? fma(double{origins[i]}, weight, double{sums[i]})
                                         : shrunk[i] / double{kShrink};
    store_any(a.outputs, sum * weighing.unit, weight * weighing.unit, (empty >> i & 1U) != 0,
              sweep.x(), y);
  });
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
  Weighing weighing(pass);
  const bool plain = finishes_in_floats(job, weighing);
  if (plain && std::max(window.width, window.height) <= kMostShuffledSide) {
    return shuffle_sums(launcher, job);
  }
  const Panels panels(pass);
  const std::vector<Taps> weights =
      panels.table([&](int dx, int dy) { return weighing.of(window.weight(dx, dy)); });
  weighing.whole = whole_weight_of(panels, weights);
  const auto [placed_panels, strokes, taps, outputs] =
      launcher.place_all(arena, panels.panels, panels.strokes, weights, job.outputs);

  const int2 anchor = weighing.anchor;
  const bool needless_if_missing =
      anchor.x == 0 && anchor.y == 0 && job.sink().needs_valid_centre() && job.own_centres;
  const auto launch = [&]<int Rows, bool Shared>() {
    const auto lead = static_cast<int>(floor_mod<int64_t>(job.rect.y, Rows));
    launcher.launch(
        sums_kernel<Rows, Shared>, Sweep<Rows>::grid(job.sink(), lead), kSweepThreads, 0,
        Arguments{.sweep = {job.source, placed_panels, static_cast<int>(panels.panels.size()),
                            strokes, taps, taps, lead},
                  .outputs = {job.outputs.front(), outputs, static_cast<int>(job.outputs.size())},
                  .weighing = weighing,
                  .plain = plain,
                  .void_anchor = needless_if_missing ? INFINITY : 0,
                  .unit = static_cast<float>(plain ? weighing.unit : 1),
                  .weight = static_cast<float>(plain ? weighing.exact * weighing.unit : 1)});
  };
  // Any job that has one of a group's results must hold the anchors of all.
  const int most_rows = window.radius_y() - std::abs(anchor.y) + 1;
  if (most_rows >= 16) return launch.operator()<16, true>();
  if (most_rows >= 8) return launch.operator()<8, true>();
  launch.operator()<8, false>();
}

}  // namespace gpufilter::cuda
