// The Gaussian of a circle or annulus, by the steps of core/kernels/round_steps.h. A block does a
// span of one row, and keeps the sums of the columns under it in shared memory.
#include "core/kernels/blur.h"
#include "core/kernels/round_steps.h"
#include "core/kernels/stencil.h"
#include "cuda/convolve/blur.cuh"
#include "cuda/method.h"

namespace gpufilter::cuda {
namespace {

constexpr int kThreads = 256;
constexpr int kResultsPerThread = kRoundSpan / kThreads;

using Sum = Blurred<double>;

template <class Outputs>
struct Arguments {
  Matrix<double> values;  ///< the padded source
  const RoundStep* steps;
  int step_count;
  const double* taps_x;
  const double* taps_y;
  int radius_x;
  int radius_y;
  Outputs outputs;
};

__device__ __forceinline__ void add(Sum& total, double tap, Sum more) {
  total = {fma(tap, more.sum, total.sum), fma(tap, more.weight, total.weight)};
}

template <class Outputs>
__global__ void __launch_bounds__(kThreads)
    round_kernel(const __grid_constant__ Arguments<Outputs> a) {
  extern __shared__ Sum columns[];
  const int thread = static_cast<int>(threadIdx.x);
  const int left = static_cast<int>(blockIdx.y) * kRoundSpan;
  const int y = static_cast<int>(blockIdx.x);
  const int results = min(kRoundSpan, a.outputs.first.sink.width - left);
  const double* middle = &a.values(left, y + a.radius_y);

  std::array<Sum, kResultsPerThread> totals{};
  for (int index = 0; index < a.step_count; ++index) {
    const RoundStep step = a.steps[index];
    for (int x = thread; x < results + 2 * a.radius_x; x += kThreads) {
      Sum column = step.restarts ? Sum{} : columns[x];
      for (int dy = step.nearest; dy <= step.farthest; ++dy) {
        const double tap = __ldg(&a.taps_y[a.radius_y + dy]);
        const double above = __ldg(&middle[x - dy * a.values.pitch]);
        const double below = __ldg(&middle[x + dy * a.values.pitch]);
        add(column, tap, Sum::of(above));
        if (dy != 0) add(column, tap, Sum::of(below));
      }
      columns[x] = column;
    }
    __syncthreads();
    const double tap = __ldg(&a.taps_x[a.radius_x + step.dx]);
#pragma unroll
    for (int i = 0; i < kResultsPerThread; ++i) {
      const int x = min(thread + i * kThreads, results - 1) + a.radius_x;
      add(totals[i], tap, columns[x - step.dx]);
      if (step.dx != 0) add(totals[i], tap, columns[x + step.dx]);
    }
    __syncthreads();
  }
#pragma unroll
  for (int i = 0; i < kResultsPerThread; ++i) {
    const int x = left + thread + i * kThreads;
    if (x < left + results) a.outputs.finish(BlurFinisher{}, totals[i], x, y);
  }
}

}  // namespace

void blur_round(const Launcher& launcher, const KernelJob& job, Arena& arena) {
  const Pass& pass = *job.pass;
  const Window& window = pass.window;
  const std::vector<RoundStep> steps = round_steps(pass);
  with_outputs(launcher, job.outputs, arena, [&]<class Outputs>(const Outputs& outputs) {
    launcher.launch(
        round_kernel<Outputs>,
        {static_cast<unsigned>(job.sink().height), blocks_for(job.sink().width, kRoundSpan)},
        kThreads, sizeof(Sum) * (kRoundSpan + window.width - 1),
        Arguments<Outputs>{.values = padded_values(launcher, job, arena),
                           .steps = launcher.place(steps, arena),
                           .step_count = static_cast<int>(steps.size()),
                           .taps_x = launcher.place(taps_of<double>(pass.bell_x), arena),
                           .taps_y = launcher.place(taps_of<double>(pass.bell_y), arena),
                           .radius_x = window.radius_x(),
                           .radius_y = window.radius_y(),
                           .outputs = outputs});
  });
}

}  // namespace gpufilter::cuda
