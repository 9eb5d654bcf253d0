// Measure::adaptive_mean in floats, for windows that count their own centre.
#include <cmath>
#include <numbers>

#include "core/kernels/stencil.h"
#include "cuda/cells/store_plainly.cuh"
#include "cuda/convolve/stencil.cuh"
#include "cuda/convolve/sweep.cuh"
#include "cuda/convolve/total.cuh"

namespace gpufilter::cuda {
namespace {

constexpr int kRows = 8;
using Floats = std::array<float, kRows>;
using Totals = std::array<Total<float>, kRows>;

/// Values are made this much smaller, so that no sum of the largest window overflows.
constexpr float kShrink = 0x1p-18F;

template <class Type>
struct Arguments {
  SweepJob sweep;  ///< its weights are logarithms to base 2
  Type formula;
  Sink sink;
  bool plain;  ///< as `stores_plainly`
  int cells;
  float rise_factor;  ///< from shrunk values to unscaled ones
};

__device__ __forceinline__ float shrunk(bool /*regular*/, float value) {
  return __fmul_rn(value, kShrink);
}

/// `exp2f` takes three more instructions, for weights too small to count.
__device__ __forceinline__ float power_of_two(float exponent) {
  float power = 0;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(exponent));
  return power;
}

/// The mean first and then the squares about it, since floats have no digits to lose to a pivot.
template <class Type>
__device__ __forceinline__ Floats strengths_of(const Arguments<Type>& a, Sweep<kRows>& sweep) {
  Totals totals{};
  const auto settle = [&](int i) { totals[i].settle(); };
  Floats counts;
  counts.fill(static_cast<float>(a.cells));
  sweep.run<true>([](auto regular, float value) { return shrunk(regular, value); },
                  [&](auto regular, int i, float value, Tap) {
                    if (regular || !isnan(value)) {
                      totals[i].add(1, value);
                    } else {
                      --counts[i];
                    }
                  },
                  settle);

  // Squares stay in range in units of the mean's power of two.
  Floats means;
  Floats per_unit;
#pragma unroll
  for (int i = 0; i < kRows; ++i) {
    const float mean = __fdividef(totals[i].value(), counts[i]);
    per_unit[i] =
        mean == 0 ? 1 : __uint_as_float(0x7f000000 - (__float_as_uint(mean) & 0x7f800000));
    means[i] = mean * per_unit[i];
  }
  totals = {};
  sweep.run<true>([](auto regular, float value) { return shrunk(regular, value); },
                  [&](auto regular, int i, float value, Tap) {
                    const float rise = fmaf(value, per_unit[i], -means[i]);
                    if (regular || !isnan(value)) totals[i].add(rise, rise);
                  },
                  settle);

  constexpr float kHuge = 1e30F;  // an infinite strength would give the centre a weight of NaN
  const auto capped = [=](float value) { return value > kHuge ? kHuge : value; };
  Floats strengths;
#pragma unroll
  for (int i = 0; i < kRows; ++i) {
    const double unit = double{__fdividef(1, per_unit[i])} / kShrink;
    const Moments stored{counts[i], means[i] * unit,
                         __fdividef(capped(totals[i].value()), counts[i]) * unit * unit};
    strengths[i] = capped(
        static_cast<float>(a.formula.strength(stored.unscaled(a.sink.centre.codec.scaling))));
  }
  return strengths;
}

__device__ __noinline__ void store_any(const Sink& sink, double value, int x, int y) {
  if (!sink.policy_decides(x, y)) sink.store(x, y, value);
}

template <class Type>
__global__ void __launch_bounds__(kSweepThreads, 3)
    adaptive_kernel(GPUFILTER_IN_PLACE Arguments<Type> a) {
  using Kind = stencil_steps::AdaptiveMean<Type>;
  Sweep<kRows> sweep(a.sweep);
  if (a.plain && !sweep.regular() && all_missing(sweep.cells_at(0, 0))) {
    return for_results(sweep, a.sink, [&](int, int y) {
      a.sink.template row<float>(y)[sweep.x()] = kMissing<float>;
    });
  }
  Floats strengths{};
  if constexpr (Kind::kHasStrength) strengths = strengths_of(a, sweep);

  Floats origins = sweep.cells_at(0, 0);
#pragma unroll
  for (float& origin : origins) origin = shrunk(false, origin);
  Totals sums{};
  Totals weights{};
  const Type formula = a.formula;
  sweep.run<true>(
      [](auto regular, float value) { return shrunk(regular, value); },
      [&](auto regular, int i, float value, Tap tap) {
        constexpr float kBits = std::numbers::log2e_v<float>;
        const float rise = value - origins[i];
        const float exponent =
            formula.exponent(Neighbour<float>{rise * a.rise_factor, tap.distance, strengths[i]});
        const float weight =
            power_of_two(Kind::kHasBell ? fmaf(exponent, kBits, tap.weight) : exponent * kBits);
        if (!regular && (weight == 0 || isnan(value))) return;
        sums[i].add(weight, rise);
        weights[i].add(weight, 1);
      },
      [&](int i) {
        sums[i].settle_finite();
        weights[i].settle_finite();
      });

  const Floats centres = sweep.cells_at(0, 0);
  for_results(sweep, a.sink, [&](int i, int y) {
    // An infinite centre outweighs all else, unless it leaves the window without a strength.
    const float rise = isinf(centres[i]) && !isnan(strengths[i])
                           ? 0
                           : __fdividef(sums[i].value(), weights[i].value());
    const double value =
        a.sink.centre.codec.scaling.apply(fma(double{rise}, 1.0 / kShrink, double{centres[i]}));
    if (!a.plain) return store_any(a.sink, value, sweep.x(), y);
    const auto rounded = static_cast<float>(value);
    a.sink.template row<float>(y)[sweep.x()] = isnan(rounded) ? kMissing<float> : rounded;
  });
}

}  // namespace

void sweep_adaptive_mean(const Launcher& launcher, const KernelJob& job, Arena& arena) {
  const Pass& pass = *job.pass;
  const Panels panels(pass);
  const auto logarithm = [](const std::vector<double>& bell, int offset) {
    const int middle = static_cast<int>(bell.size()) / 2;
    return bell.empty() ? 0 : std::log2(bell[middle + offset] / bell[middle]);
  };
  const auto [placed_panels, strokes, weights, distances] =
      launcher.place_all(arena, panels.panels, panels.strokes, panels.table([&](int dx, int dy) {
        return logarithm(pass.bell_x, dx) + logarithm(pass.bell_y, dy);
      }),
                         panels.table([](int dx, int dy) { return std::sqrt(dx * dx + dy * dy); }));
  const SweepJob sweep{job.source, placed_panels, static_cast<int>(panels.panels.size()),
                       strokes,    weights,       distances};
  with_formula_on_host<Measure::adaptive_mean>(
      job.outputs.front().formula, [&]<class Type>(const Type& formula) {
        launcher.launch(
            adaptive_kernel<Type>, Sweep<kRows>::grid(job.sink(), 0), kSweepThreads, 0,
            Arguments<Type>{sweep, formula, job.sink(), stores_plainly(job),
                            static_cast<int>(pass.cells),
                            static_cast<float>(job.source.codec.scaling.factor / kShrink)});
      });
}

}  // namespace gpufilter::cuda
