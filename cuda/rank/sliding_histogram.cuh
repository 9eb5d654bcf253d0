// A histogram that one warp keeps of a window as it slides down a plane of bin numbers.
#pragma once

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

#include <cstdint>
#include <span>
#include <vector>

#include "core/plan/pass.h"
#include "cuda/launcher.cuh"

namespace gpufilter::cuda {

using Bin = uint16_t;
inline constexpr Bin kNoBin = 0xffff;  ///< a missing cell

template <class T, template <class> class Operation = cooperative_groups::plus>
__device__ __forceinline__ T warp_reduce(T value) {
  namespace cg = cooperative_groups;
  return cg::reduce(cg::tiled_partition<kWarp>(cg::this_thread_block()), value, Operation<T>());
}

/// The sum of this lane's value and all lower lanes'.
__device__ __forceinline__ int warp_scan(int value) {
#pragma unroll
  for (unsigned step = 1; step < kWarp; step *= 2) {
    const int lower = __shfl_up_sync(kAllLanes, value, step);
    if (threadIdx.x >= step) value += lower;
  }
  return value;
}

/// The window's runs, as offsets in the plane from its top left corner: x to a run's first cell,
/// y to the cell after its last.
struct Outline {
  const int2* runs;
  int count;
  int pitch;  ///< from one cell of a run to the next
};

inline Outline place_outline(const Launcher& launcher, const Pass& pass, int pitch, Arena& arena) {
  std::vector<int2> runs;
  for (const Run& run : pass.runs) {
    const int first = (run.dy + pass.window.radius_y()) * pitch + run.dx + pass.window.radius_x();
    runs.push_back({first, first + run.length * pitch});
  }
  return {launcher.place(runs, arena), static_cast<int>(runs.size()), pitch};
}

/// A valid cell counts in `bin_of(cell)`, and `notice(bin, change)` tells some lane as it enters or
/// leaves. The whole warp must make each call.
template <class BinOf, class Notice>
class SlidingHistogram {
 public:
  /// Counts the window at `corner`.
  __device__ SlidingHistogram(const Outline& outline, const Bin* corner, std::span<int> counts,
                              const BinOf& bin_of, const Notice& notice)
      : corner_(corner), counts_(counts.data()), bin_of_(bin_of), notice_(notice) {
    const int lane = static_cast<int>(threadIdx.x);
    for (int bin = lane; bin < static_cast<int>(counts.size()); bin += kWarp) counts[bin] = 0;
    __syncwarp();
    for (int i = lane; i < outline.count; i += kWarp) {
      const int2 run = __ldg(&outline.runs[i]);
      // From their middles outwards, a circle's runs keep to the same rows, and so share loads.
      const int length = (run.y - run.x) / outline.pitch;
      const Bin* middle = corner + (run.x + length / 2 * outline.pitch);
#pragma unroll 4
      for (int step = 0; step < length / 2; ++step) {
        const Bin lower = __ldg(middle + step * outline.pitch);
        const Bin upper = __ldg(middle - (step + 1) * outline.pitch);
        count(lower, 1);
        count(upper, 1);
      }
      if (length % 2 != 0) count(__ldg(&corner[run.y - outline.pitch]), 1);
    }
    __syncwarp();
  }

  /// Moves the window one cell along the outline's runs.
  __device__ void slide(const Outline& outline) {
    __syncwarp();
#pragma unroll 2
    for (int i = static_cast<int>(threadIdx.x); i < outline.count; i += kWarp) {
      const int2 run = __ldg(&outline.runs[i]);
      const Bin leaving = __ldg(&corner_[run.x]);
      const Bin entering = __ldg(&corner_[run.y]);
      if (leaving != entering) {
        count(leaving, -1);
        count(entering, 1);
      }
    }
    corner_ += outline.pitch;
    __syncwarp();
  }

 private:
  __device__ void count(Bin cell, int change) {
    if (cell == kNoBin) return;
    const Bin bin = bin_of_(cell);
    atomicAdd(&counts_[bin], change);
    notice_(bin, change);
  }

  const Bin* corner_;
  int* counts_;
  BinOf bin_of_;
  Notice notice_;
};

/// Calls `visit(row)` for `rows` windows from `corner` down, with `counts` up to date.
template <class BinOf, class Notice, class Visit>
__device__ __forceinline__ void slide_histogram(const Outline& outline, const Bin* corner, int rows,
                                                std::span<int> counts, const BinOf& bin_of,
                                                const Notice& notice, const Visit& visit) {
  SlidingHistogram histogram(outline, corner, counts, bin_of, notice);
  for (int row = 0;; histogram.slide(outline)) {
    visit(row);
    if (++row == rows) return;
  }
}

}  // namespace gpufilter::cuda
