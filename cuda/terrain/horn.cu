// A 3 by 3 gradient costs little more than reading its cells. So a thread reads one column straight
// from the source, and shares it with the others of its warp.
#include "core/filters/all.h"
#include "core/kernels/terrain/horn.h"
#include "cuda/cells/store_plainly.cuh"
#include "cuda/lane_launcher.cuh"
#include "cuda/terrain/horn.cuh"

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
  FitOutputs outputs;
};

/// A warp's, with a column for each thread.
struct Patch {
  std::array<std::array<float, kWarp>, kRows + 2> cells;
  std::array<std::array<float2, kWarp>, kRows> gradients;

  /// The window of this thread's result in that row.
  [[nodiscard]] __device__ auto around(int row) const {
    return [this, row](int dx, int dy) { return cells[row + 1 + dy][threadIdx.x + dx]; };
  }
};

/// For a window that holds an infinity or a huge value.
__device__ __noinline__ void store_by_doubles(const Arguments& a, const Patch& patch, int row,
                                              int x, int y) {
  const auto gradient =
      a.wide_axes.at(y).surface(partial_horn<double>(a.members, patch.around(row)));
  for (int i = 0; i < a.outputs.count; ++i) {
    with_formula<Measure::plane>(a.outputs.all[i].formula, [&](const auto& formula) {
      store_by_sink(a.outputs.all[i].sink, x, y, formula(gradient));
    });
  }
}

/// Returns a bit for each row that floats can't serve.
__device__ __forceinline__ unsigned find_gradients(const Arguments& a, Patch& patch, int top,
                                                   int rows) {
  unsigned partial = a.members == kAllHornMembers ? 0 : ~0U;
  const auto keep = [&](int row, const Axes<float>& axes, const Derivatives<float, 1>& found) {
    const Gradient<float> gradient = axes.surface(found);
    patch.gradients[row][threadIdx.x] = {gradient.p, gradient.q};
  };
  const auto whole = [&](const auto& axes_of) {
    std::array<Derivatives<float, 1>, kRows> found;
#pragma unroll
    for (int row = 0; row < kRows; ++row) found[row] = whole_horn<float>(patch.around(row));
#pragma unroll
    for (int row = 0; row < kRows; ++row) {
      if (!(fabsf(found[row][0]) + fabsf(found[row][1]) < kSteepest<float>)) partial |= 1U << row;
      keep(row, axes_of(row), found[row]);
    }
  };
  if (a.axes.each == nullptr) {
    whole([&](int /*row*/) -> const Axes<float>& { return a.axes.first; });
  } else {
    whole([&](int row) -> const Axes<float>& { return a.axes.each[top + min(row, rows - 1)]; });
  }

  unsigned huge = 0;
  for (partial &= (1U << rows) - 1; partial != 0; partial &= partial - 1) {
    const int row = __ffs(static_cast<int>(partial)) - 1;
    const auto at = patch.around(row);
    if (isnan(at(0, 0)) && a.outputs.all[0].sink.needs_valid_centre()) continue;
    keep(row, a.axes.at(top + row), partial_horn<float>(a.members, [&](int dx, int dy) {
           if (fabsf(at(dx, dy)) > kSteepest<float>) huge |= 1U << row;
           return at(dx, dy);
         }));
  }
  return huge;
}

__device__ __forceinline__ void store(const Output& output, const Patch& patch, int x, int top,
                                      int rows) {
  const Sink& sink = output.sink;
  with_formula<Measure::plane>(output.formula, [&](const auto& formula) {
    const auto value = [&](int row) {
      const float2 gradient = patch.gradients[row][threadIdx.x];
      return formula(Gradient<float>{gradient.x, gradient.y});
    };
    if (sink.plain_float && sink.policy == NodataPolicy::ignore) {
      const auto centres = array_of<float, kRows>([&](int row) { return patch.around(row)(0, 0); });
      return store_plainly(sink, x, top, centres, value);
    }
#pragma unroll 1
    for (int row = 0; row < rows; ++row) store_by_sink(sink, x, top + row, value(row));
  });
}

__global__ void __launch_bounds__(kWarp* kWarps, 8) horn_kernel(GPUFILTER_IN_PLACE Arguments a) {
  __shared__ std::array<Patch, kWarps> patches;
  Patch& patch = patches[threadIdx.y];
  const Sink& first = a.outputs.all[0].sink;
  const int lane = static_cast<int>(threadIdx.x);
  const int left = static_cast<int>(blockIdx.x * kWarps + threadIdx.y) * kAcross;
  const int x = left + lane - 1;
  const int top = static_cast<int>(blockIdx.y) * kRows;
  if (left >= first.width) return;

  const auto column = read_column<kRows + 2>(a.source, x, top - 1, 1);
#pragma unroll
  for (int row = 0; row < kRows + 2; ++row) patch.cells[row][lane] = column[row];
  __syncwarp();
  if (lane == 0 || lane > kAcross || x >= first.width) return;

  const int rows = min(kRows, first.height - top);
  unsigned huge = find_gradients(a, patch, top, rows);
#pragma unroll 1
  for (int i = 0; i < a.outputs.count; ++i) store(a.outputs.all[i], patch, x, top, rows);
  for (; huge != 0; huge &= huge - 1) {
    const int row = __ffs(static_cast<int>(huge)) - 1;
    store_by_doubles(a, patch, row, x, top + row);
  }
}

}  // namespace

void horn_in_floats(const Launcher& launcher, const KernelJob& job, Arena& arena) {
  Arguments a{job.source, horn_members(job.pass->window),
              RowAxes<float>::place(launcher, job, arena),
              RowAxes<double>::place(launcher, job, arena)};
  const dim3 grid{blocks_for(job.sink().width, kWarps * kAcross),
                  blocks_for(job.sink().height, kRows)};
  FitOutputs::for_groups(job.outputs, [&](const FitOutputs& outputs) {
    a.outputs = outputs;
    launcher.launch(horn_kernel, grid, {kWarp, kWarps}, 0, a);
  });
}

}  // namespace gpufilter::cuda
