// How often each value occurs in a window. Where the source has few values, a warp slides a
// histogram of them. Otherwise a patch of cells is sorted, and each thread walks through it,
// counting those in its own window.
#include <functional>

#include "core/kernels/tally.h"
#include "cuda/frequency/classes.cuh"
#include "cuda/frequency/shares.cuh"
#include "cuda/kernels.h"
#include "cuda/method.h"
#include "cuda/rank/patches.cuh"
#include "cuda/rank/sliding_histogram.cuh"

namespace gpufilter::cuda {
namespace {

constexpr int kWarps = 8;
constexpr int kWalkSide = 16;

template <class Outputs>
__global__ void __launch_bounds__(kWarp* kWarps)
    histogram_kernel(GPUFILTER_IN_PLACE Classes classes, GPUFILTER_IN_PLACE Outline outline,
                     GPUFILTER_IN_PLACE Outputs outputs, Measure measure, int rows_per_warp,
                     int2 radius) {
  extern __shared__ int histograms[];
  const int lane = static_cast<int>(threadIdx.x);
  const int x = static_cast<int>(blockIdx.x * kWarps + threadIdx.y);
  const int top = static_cast<int>(blockIdx.y) * rows_per_warp;
  if (x >= outputs.first.sink.width) return;
  const int rows = min(rows_per_warp, outputs.first.sink.height - top);
  const std::span counts(histograms + threadIdx.y * classes.count, classes.count);

  // Each lane keeps the answer for one row, and the warp stores 32 at a time.
  Tally<uint32_t> own;
  const auto visit = [&](int row) {
    Tally<uint32_t> tally;
#pragma unroll 4
    for (int bin = lane; bin < classes.count; bin += kWarp) tally.add(measure, bin, counts[bin]);
    // Packed so that the largest number has the best score, and then the smallest value.
    uint32_t best = warp_reduce<uint32_t, cooperative_groups::greater>(
        tally.best * kMostClasses + (kMostClasses - 1 - tally.winner));
    if (measure == Measure::commonest_or_centre) {
      const Bin centre = __ldg(&classes.bins(x + radius.x, top + row + radius.y));
      if (centre != kNoBin && counts[centre] == best / kMostClasses) {
        best = counts[centre] * kMostClasses + (kMostClasses - 1 - centre);
      }
    }
    const int distinct = warp_reduce(tally.distinct);
    if (lane == row % kWarp)
      own = {best / kMostClasses, kMostClasses - 1 - best % kMostClasses, distinct};
    if (row % kWarp != kWarp - 1 && row != rows - 1) return;
    const int y = top + row / kWarp * kWarp + lane;
    if (y > top + row || outputs.policy_decides(x, y)) return;
    outputs.finish_undecided(FrequencyFinisher{},
                             Frequencies{classes.keys[own.winner], own.distinct}, x, y);
  };
  slide_histogram(
      outline, &classes.bins(x, top), rows, counts, std::identity{}, [](Bin, int) {}, visit);
}

/// False if the source has too many values, or if it may have and this is a measurement.
template <class Outputs>
bool count_by_histogram(const Launcher& launcher, const KernelJob& job, const Outputs& outputs,
                        Arena& arena) {
  const Arena::Scope scratch(arena);
  const Window& window = job.pass->window;
  const Classes classes = find_classes(launcher, job, arena);
  const Outline outline = place_outline(launcher, *job.pass, classes.bins.pitch, arena);

  if (launcher.measuring()) return method_for(*job.pass) == Method::histogram;
  if (classes.count == 0) return false;
  // Counting a warp's first window costs as much as sliding it by half its height.
  const int rows_per_warp = round_up(window.height + kWarp, kWarp);
  launcher.launch(
      histogram_kernel<Outputs>,
      {blocks_for(job.sink().width, kWarps), blocks_for(job.sink().height, rows_per_warp)},
      {kWarp, kWarps}, sizeof(int) * kWarps * classes.count, classes, outline, outputs,
      job.pass->measure, rows_per_warp, int2{window.radius_x(), window.radius_y()});
  return true;
}

/// What a walk makes of the counts that it meets. `walk(use)` calls `use(key, count)` for each.
template <class Outputs>
struct TallyCounts {
  Outputs outputs;
  Measure measure;

  template <class Walk>
  __device__ void finish(const Walk& walk, int x, int y) const {
    Tally<uint64_t> tally;
    if (measure == Measure::commonest_or_centre) {
      const CellReader& source = outputs.first.sink.centre;
      const auto centre = source.inside<uint64_t>(x, y);
      const uint64_t centre_key = source.codec.key(centre.bits);
      uint32_t centre_count = 0;
      walk([&](uint64_t key, uint32_t count) {
        tally.add(measure, key, count);
        centre_count += key == centre_key ? count : 0;
      });
      if (centre.valid && centre_count == tally.best) tally.winner = centre_key;
    } else {
      walk([&](uint64_t key, uint32_t count) { tally.add(measure, key, count); });
    }
    outputs.finish_undecided(FrequencyFinisher{}, Frequencies{tally.winner, tally.distinct}, x, y);
  }
};

struct TotalShares {
  OneOutput outputs;
  ShareTable table;

  template <class Walk>
  __device__ void finish(const Walk& walk, int x, int y) const {
    uint64_t total = 0;
    walk([&](uint64_t /*key*/, uint32_t count) { total += __ldg(&table.entries[count]); });
    outputs.finish_undecided(table, total, x, y);
  }
};

template <class Counter>
__global__ void __launch_bounds__(kWalkSide* kWalkSide)
    walk_kernel(GPUFILTER_IN_PLACE Patches patches, GPUFILTER_IN_PLACE Counter counter) {
  const int patch = static_cast<int>(blockIdx.x);
  const int column = static_cast<int>(blockIdx.y * kWalkSide + threadIdx.x);
  const int row = static_cast<int>(blockIdx.z * kWalkSide + threadIdx.y);
  const int x = patches.left(patch) + column;
  const int y = patches.top(patch) + row;
  const Sink& sink = counter.outputs.first.sink;
  if (x >= sink.width || y >= sink.height || counter.outputs.policy_decides(x, y)) return;

  const auto walk = [&](const auto& use) {
    uint64_t value = 0;
    uint32_t count = 0;
#pragma unroll 4
    for (int64_t i = patches.start(patch); i < patches.start(patch + 1); ++i) {
      if (const uint64_t key = patches.key(i); key != value) {
        use(value, count);
        value = key;
        count = 0;
      }
      count += patches.holds(column, row, patches.places[i]) ? 1 : 0;
    }
    use(value, count);
  };
  counter.finish(walk, x, y);
}

template <class Counter>
void count_by_walk(const Launcher& launcher, const KernelJob& job, const Counter& counter,
                   Arena& arena) {
  const Patches patches = sort_patches(launcher, job, arena);
  const unsigned blocks = blocks_for(patches.side, kWalkSide);
  launcher.launch(walk_kernel<Counter>, {static_cast<unsigned>(patches.count), blocks, blocks},
                  {kWalkSide, kWalkSide}, 0, patches, counter);
}

}  // namespace

void StreamKernels::frequency(const KernelJob& job, Arena& arena) {
  const Launcher launcher(stream_, arena);
  if (job.pass->measure == Measure::shares) {
    const auto table = ShareTable::place(launcher, job, arena);
    if (slide_shares(launcher, job, table, arena)) return;
    return count_by_walk(launcher, job, TotalShares{{job.outputs.front()}, table}, arena);
  }
  with_outputs(launcher, job.outputs, arena, [&]<class Outputs>(const Outputs& outputs) {
    if (count_by_histogram(launcher, job, outputs, arena)) return;
    count_by_walk(launcher, job, TallyCounts<Outputs>{outputs, job.pass->measure}, arena);
  });
}

}  // namespace gpufilter::cuda
