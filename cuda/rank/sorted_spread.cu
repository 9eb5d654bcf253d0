// Measure::spread of a small window, in floats. A thread sorts all its cells by a network.
#include "cuda/rank/sorted_spread.cuh"

#include <array>

#include "core/kernels/median_network.h"
#include "core/kernels/spread.h"
#include "cuda/cells/pad_values.cuh"
#include "cuda/method.h"

namespace gpufilter::cuda {
namespace {

constexpr int kRows = 4;

/// An Order of stored values.
struct FloatOrder {
  using Real = float;
  using Value = float;

  static __device__ float gap(const Codec& /*codec*/, float lower, float higher) {
    return lower == higher ? 0 : higher - lower;
  }
  static __device__ float centre(const CellReader& source, int x, int y) {
    return source.raw_inside<float>(x, y);
  }
  static __device__ uint64_t key(const Codec& codec, float value) {
    return codec.key(codec.nearest(value));
  }
};

template <int Most>
struct Arguments {
  Matrix<float> values;
  Output output;
  std::array<int, Most> offsets;  ///< of the window's cells from its corner
  int cells;
};

template <int Most>
__global__ void __launch_bounds__(kWarp* kRows)
    sorted_spread_kernel(const __grid_constant__ Arguments<Most> a) {
  // Registers can't be indexed by a rank that is found at run time.
  __shared__ float sorted[Most][kRows][kWarp];
  const Sink& sink = a.output.sink;
  const auto x = static_cast<int>(blockIdx.x * kWarp + threadIdx.x);
  const auto y = static_cast<int>(blockIdx.y * kRows + threadIdx.y);
  if (x >= sink.width || y >= sink.height || sink.policy_decides(x, y)) return;

  const Indexed corner(&a.values(x, y));
  int n = 0;
  const auto rising = Networks<OneValue<float>>::sort(array_of<float, Most>([&](int i) {
    const float value = i < a.cells ? __ldg(&corner[a.offsets[i]]) : kMissing<float>;
    n += isnan(value) ? 0 : 1;
    return fminf(value, INFINITY);  // which puts the missing last
  }));
  if (n == 0) return sink.store_invalid(x, y);
  unrolled<Most>([&](int i) { sorted[i][threadIdx.y][threadIdx.x] = rising[i]; });
  const auto value_at = [&](int /*finder*/, int rank) {
    return sorted[rank][threadIdx.y][threadIdx.x];
  };
  find_spread<FloatOrder>(sink.centre.codec, n, n / 4, value_at).store(a.output, x, y);
}

template <int Most>
void sort_up_to(const Launcher& launcher, const KernelJob& job, Arena& arena) {
  const Window& window = job.pass->window;
  Arguments<Most> a{pad_values<float>(launcher, job.source, job, arena), job.outputs.front()};
  for (const Run& run : job.pass->runs) {
    for (int dy = run.dy; dy < run.dy + run.length; ++dy) {
      a.offsets.at(a.cells++) =
          (dy + window.radius_y()) * a.values.pitch + run.dx + window.radius_x();
    }
  }
  launcher.launch(sorted_spread_kernel<Most>,
                  {blocks_for(job.sink().width, kWarp), blocks_for(job.sink().height, kRows)},
                  {kWarp, kRows}, 0, a);
}

}  // namespace

void spread_by_network(const Launcher& launcher, const KernelJob& job, Arena& arena) {
  const int64_t cells = job.pass->cells;
  if (cells <= 9) return sort_up_to<9>(launcher, job, arena);
  if (cells <= 25) return sort_up_to<25>(launcher, job, arena);
  if (cells <= 49) return sort_up_to<49>(launcher, job, arena);
  sort_up_to<kMostSortedCells>(launcher, job, arena);
}

}  // namespace gpufilter::cuda
