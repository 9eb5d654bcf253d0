// A 3 by 3 gradient costs little more than reading its cells. So a thread reads one column straight
// from the source, and gets its neighbours' by shuffles.
#include "core/filters/all.h"
#include "core/kernels/terrain/least_squares.h"
#include "cuda/cells/store_plainly.cuh"
#include "cuda/terrain/horn.cuh"
#include "cuda/terrain/lane_launcher.cuh"

namespace gpufilter::cuda {
namespace {

constexpr int kRows = 8;
constexpr int kWarps = 4;
constexpr int kAcross = kWarp - 2;  ///< results in a warp's row

struct Arguments {
  CellReader source;
  unsigned members;
  RowAxes<float> axes;
  RowAxes<double> wide_axes;
  ManyOutputs outputs;
};

template <class Real>
__device__ Derivatives<Real, 1> read_gradient(const Arguments& a, int x, int y) {
  return partial_horn<Real>(a.members,
                            [&](int dx, int dy) { return folded_value(a.source, x + dx, y + dy); });
}

template <class Real>
__device__ void store_gradient(const Arguments& a, int x, int y, const Gradient<Real>& gradient) {
  for (int i = 0; i < a.outputs.count; ++i) {
    with_formula<Measure::plane>(a.outputs[i].formula, [&](const auto& formula) {
      store_by_sink(a.outputs[i].sink, x, y, formula(gradient));
    });
  }
}

/// For a window that holds an infinity or a huge value.
__device__ __noinline__ void store_by_doubles(const Arguments& a, int x, int y) {
  store_gradient(a, x, y, a.wide_axes.at(y).surface(read_gradient<double>(a, x, y)));
}

/// For a window that misses a cell, or worse.
__device__ __noinline__ void store_partial(const Arguments& a, int x, int y) {
  float largest = 0;
  const auto found = partial_horn<float>(a.members, [&](int dx, int dy) {
    const float value = folded_value(a.source, x + dx, y + dy);
    largest = fmaxf(largest, fabsf(value));
    return value;
  });
  if (largest > kSteepest) return store_by_doubles(a, x, y);
  store_gradient(a, x, y, a.axes.at(y).surface(found));
}

__global__ void __launch_bounds__(kWarp* kWarps, 8) horn_kernel(const __grid_constant__ Arguments a) {
  const Sink& first = a.outputs.first.sink;
  const int lane = static_cast<int>(threadIdx.x);
  const int left = static_cast<int>(blockIdx.x * kWarps + threadIdx.y) * kAcross;
  const int x = left + lane - 1;
  const int top = static_cast<int>(blockIdx.y) * kRows;
  if (left >= first.width) return;

  std::array<std::array<float, kRows + 2>, 3> columns;
  columns[1] = read_column<kRows + 2>(a.source, x, top - 1, 1);
#pragma unroll
  for (int row = 0; row < kRows + 2; ++row) {
    columns[0][row] = __shfl_up_sync(kAllLanes, columns[1][row], 1);
    columns[2][row] = __shfl_down_sync(kAllLanes, columns[1][row], 1);
  }
  if (lane == 0 || lane > kAcross || x >= first.width) return;

  std::array<float, kRows> centres;
  std::array<Gradient<float>, kRows> gradients;
  unsigned redone = 0;
#pragma unroll
  for (int i = 0; i < kRows; ++i) {
    const auto found = whole_horn<float>([&](int dx, int dy) { return columns[dx + 1][i + 1 + dy]; });
    const bool whole = fabsf(found[0]) + fabsf(found[1]) < kSteepest && a.members == kAllHornMembers;
    centres[i] = columns[1][i + 1];
    if (!whole && !(isnan(centres[i]) && first.needs_valid_centre())) redone |= 1U << i;
    gradients[i] = {found[0], found[1]};
  }
  const auto to_ground = [&](const auto& axes_at) {
#pragma unroll
    for (int i = 0; i < kRows; ++i) {
      gradients[i] = axes_at(i).surface(Derivatives<float, 1>{gradients[i].p, gradients[i].q});
    }
  };
  if (a.axes.each == nullptr) {
    to_ground([&](int) -> const Axes<float>& { return a.axes.first; });
  } else {
    to_ground([&](int i) { return a.axes.each[min(top + i, first.height - 1)]; });
  }

  const int rows = min(kRows, first.height - top);
  const auto store = [&](const Output& output) {
    const Sink& sink = output.sink;
    std::array<float, kRows> values;
    with_formula<Measure::plane>(output.formula, [&](const auto& formula) {
#pragma unroll
      for (int i = 0; i < kRows; ++i) values[i] = formula(gradients[i]);
    });
    if (sink.plain_float && sink.policy == NodataPolicy::ignore) {
      return store_plainly(sink, x, top, centres, [&](int i) { return values[i]; });
    }
#pragma unroll
    for (int i = 0; i < kRows; ++i) {
      if (i < rows) store_by_sink(sink, x, top + i, values[i]);
    }
  };
#pragma unroll 1
  for (int i = 0; i < a.outputs.count; ++i) store(a.outputs[i]);
  for (redone &= (1U << rows) - 1; redone != 0; redone &= redone - 1) {
    store_partial(a, x, top + __ffs(static_cast<int>(redone)) - 1);
  }
}

}  // namespace

void horn_in_floats(const Launcher& launcher, const KernelJob& job, Arena& arena) {
  launcher.launch(horn_kernel,
                  {blocks_for(job.sink().width, kWarps * kAcross), blocks_for(job.sink().height, kRows)},
                  {kWarp, kWarps}, 0,
                  Arguments{job.source, horn_members(job.pass->window),
                            RowAxes<float>::place(launcher, job, arena),
                            RowAxes<double>::place(launcher, job, arena),
                            ManyOutputs::place(launcher, job.outputs, arena)});
}

}  // namespace gpufilter::cuda
