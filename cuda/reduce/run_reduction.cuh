// The steps of core/kernels/reduce.h on the GPU, with both axes of a small rectangle in one kernel,
// so that the states between them never leave shared memory.
#pragma once

#include "core/kernels/reduce.h"
#include "cuda/launcher.cuh"
#include "cuda/method.h"

namespace gpufilter::cuda {

/// A block does one group of rows, and a thread one of its columns, halo included.
inline constexpr int kColumns = 5 * kWarp;

/// A block's states on their side, as the rows of the second axis.
template <class State>
struct Turned {
  using Grid = SharedMatrix<State, kColumns, kGroup>;
  const Grid& grid;
  int height = kColumns;

  __device__ State operator()(int x, int y) const { return grid.get(y, x); }
};

template <class Reduction>
struct BothAxes {
  reduce_steps::Finish<Reduction> finish;
  Matrix<typename Reduction::Monoid::Cell> cells;  ///< the padded source

  int2 window;
  int2 lead;   ///< as ColumnGroups::lead, for each axis
  int across;  ///< results in a block's row
};

template <class Reduction>
__global__ void __launch_bounds__(kColumns)
    both_axes_kernel(GPUFILTER_IN_PLACE BothAxes<Reduction> a) {
  using Monoid = typename Reduction::Monoid;
  using State = typename Monoid::State;
  __shared__ typename Turned<State>::Grid turned;
  const Sink& sink = a.finish.output.sink;
  const int left = static_cast<int>(blockIdx.x) * a.across - a.lead.x;
  const int top = static_cast<int>(blockIdx.y) * kGroup - a.lead.y;
  const int thread = static_cast<int>(threadIdx.x);
  const int x = left + thread;

  std::array<State, kGroup> states{};
  const Columns<Monoid, typename Monoid::Cell> down{a.cells};
  if (x >= 0 && x < a.cells.width) states = down.slide(x, top, a.window.y);
#pragma unroll
  for (int i = 0; i < kGroup; ++i) turned.set(thread, i, states[i]);
  __syncthreads();

  const bool stores = thread < a.across && x >= 0 && x < sink.width;
  if (stores && sink.centre.may_be_invalid) {
    for (int i = 0; i < kGroup; ++i) prefetch_centre(sink.centre, x, top + i);
  }
  if constexpr (requires { a.finish.reduction.second_source; }) {
    for (int i = 0; i < kGroup; ++i) prefetch_centre(a.finish.reduction.second_source, x, top + i);
  }

  // Here a thread does a group of columns in one row.
  const int row = thread % kGroup;
  const int first = thread - row;
  states = {};
  const Columns<Monoid, State, Turned<State>> along{{turned}};
  if (first < a.across) states = along.slide(row, first, a.window.x);
  __syncthreads();
#pragma unroll
  for (int i = 0; i < kGroup; ++i) turned.set(first + i, row, states[i]);
  __syncthreads();

  if (!stores) return;
  const int end = min(kGroup, sink.height - top);
#pragma unroll 1
  for (int i = max(0, -top); i < end; ++i) a.finish(x, top + i, turned.get(thread, i));
}

template <class Reduction>
void small_rectangle(const Launcher& launcher, const Reduction& reduction, const KernelJob& job,
                     Arena& arena) {
  const Window& window = job.pass->window;
  const auto columns = reduce_steps::source_columns(launcher, reduction, job, 0,
                                                    job.sink().width + window.width - 1, arena);
  const int2 lead{reduce_steps::lead_of(job.rect.x), reduce_steps::lead_of(job.rect.y)};
  const int across = (kColumns - window.width + 1) / kGroup * kGroup;
  reduce_steps::store_results(launcher, reduction, job, arena, [&](const auto& finish) {
    launcher.launch(
        both_axes_kernel<Reduction>,
        {blocks_for(lead.x + job.sink().width, across),
         blocks_for(lead.y + job.sink().height, kGroup)},
        kColumns, 0,
        BothAxes<Reduction>{finish, columns.rows, {window.width, window.height}, lead, across});
  });
}

template <class Reduction>
void run_reduction(const Launcher& launcher, const Reduction& reduction, const KernelJob& job,
                   Arena& arena) {
  if (reduce_method(*job.pass) == Method::reduce_small_rectangle) {
    return small_rectangle(launcher, reduction, job, arena);
  }
  reduce_steps::apply(launcher, reduction, job, arena);
}

}  // namespace gpufilter::cuda
