// The Gaussian of a circle or annulus, by the steps of core/kernels/round_steps.h. A block does a
// span of one row, and keeps the sums of the columns under it in shared memory.
#include "core/kernels/blur.h"
#include "core/kernels/round_steps.h"
#include "cuda/cells/pad_values.cuh"
#include "cuda/convolve/blur.cuh"
#include "cuda/convolve/total.cuh"
#include "cuda/method.h"

namespace gpufilter::cuda {
namespace {

constexpr int kThreads = 256;
constexpr int kResultsPerThread = kRoundSpan / kThreads;

/// Totals are settled at every so many rows or steps.
constexpr int kSettlingPeriod = 16;
/// The columns that fit the 48 KiB of shared memory that every GPU gives a block.
constexpr int kMostColumns = 3072;

template <class Real>
struct alignas(16) Sum {
  Total<Real> sum;
  Total<Real> weight;

  __device__ void add(Real tap, Blurred<Real> more) {
    sum.add(tap, more.sum);
    weight.add(tap, more.weight);
  }
  __device__ void settle() {
    sum.settle();
    weight.settle();
  }
  [[nodiscard]] __device__ Blurred<Real> value() const { return {sum.value(), weight.value()}; }
};

template <class Real, class Outputs>
struct Arguments {
  Matrix<Real> values;  ///< the padded source
  const RoundStep* steps;
  int step_count;
  const Real* taps_x;
  const Real* taps_y;
  int2 radius;
  int sides;  ///< 2 if the window's left and right must be taken one after the other
  Outputs outputs;
};

template <class Real, class Outputs>
__global__ void __launch_bounds__(kThreads)
    round_kernel(GPUFILTER_IN_PLACE Arguments<Real, Outputs> a) {
  extern __shared__ float4 shared[];
  auto* const columns = reinterpret_cast<Sum<Real>*>(shared);
  const int thread = static_cast<int>(threadIdx.x);
  const int left = static_cast<int>(blockIdx.y) * kRoundSpan;
  const int y = static_cast<int>(blockIdx.x);
  const int results = min(kRoundSpan, a.outputs.first.sink.width - left);

  std::array<Sum<Real>, kResultsPerThread> totals{};
  for (int side = 0; side < a.sides; ++side) {
    const Real* middle = &a.values(left + side * a.radius.x, y + a.radius.y);
    for (int index = 0; index < a.step_count; ++index) {
      const RoundStep step = a.steps[index];
      for (int x = thread; x < results + (3 - a.sides) * a.radius.x; x += kThreads) {
        Sum<Real> column = step.restarts ? Sum<Real>{} : columns[x];
        for (int dy = step.nearest; dy <= step.farthest; ++dy) {
          const Real tap = __ldg(&a.taps_y[a.radius.y + dy]);
          const Real above = __ldg(&middle[x - dy * a.values.pitch]);
          const Real below = __ldg(&middle[x + dy * a.values.pitch]);
          column.add(tap, Blurred<Real>::of(above));
          if (dy != 0) column.add(tap, Blurred<Real>::of(below));
          if ((dy + 1) % kSettlingPeriod == 0) column.settle();
        }
        columns[x] = column;
      }
      __syncthreads();
      const Real tap = __ldg(&a.taps_x[a.radius.x + step.dx]);
#pragma unroll
      for (int i = 0; i < kResultsPerThread; ++i) {
        const int x = min(thread + i * kThreads, results - 1) + (1 - side) * a.radius.x;
        if (side == 0) totals[i].add(tap, columns[x - step.dx].value());
        if (side == a.sides - 1 && step.dx != 0) totals[i].add(tap, columns[x + step.dx].value());
        if ((index + 1) % kSettlingPeriod == 0) totals[i].settle();
      }
      __syncthreads();
    }
  }
#pragma unroll
  for (int i = 0; i < kResultsPerThread; ++i) {
    const int x = left + thread + i * kThreads;
    if (x < left + results) a.outputs.finish(BlurFinisher{}, totals[i].value(), x, y);
  }
}

template <class Real>
void blur_round_in(const Launcher& launcher, const KernelJob& job, Arena& arena) {
  const Pass& pass = *job.pass;
  const int2 radius{pass.window.radius_x(), pass.window.radius_y()};
  const auto values = pad_values<Real>(launcher, job.source, job, arena);

  const std::vector<RoundStep> steps = round_steps(pass);
  const auto [placed_steps, taps_x, taps_y] =
      launcher.place_all(arena, steps, taps_of<Real>(pass.bell_x), taps_of<Real>(pass.bell_y));
  const int sides = kRoundSpan + 2 * radius.x > kMostColumns ? 2 : 1;
  with_outputs(launcher, job.outputs, arena, [&]<class Outputs>(const Outputs& outputs) {
    launcher.launch(
        round_kernel<Real, Outputs>,
        {static_cast<unsigned>(job.sink().height), blocks_for(job.sink().width, kRoundSpan)},
        kThreads, sizeof(Sum<Real>) * (kRoundSpan + (3 - sides) * radius.x),
        Arguments<Real, Outputs>{values, placed_steps, static_cast<int>(steps.size()), taps_x,
                                 taps_y, radius, sides, outputs});
  });
}

}  // namespace

void blur_round(const Launcher& launcher, const KernelJob& job, Arena& arena) {
  if (job.pass->in_floats) return blur_round_in<float>(launcher, job, arena);
  blur_round_in<double>(launcher, job, arena);
}

}  // namespace gpufilter::cuda
