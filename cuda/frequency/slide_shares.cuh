// Slides a count of each label down each column of windows, and with it the total of a table's
// entries for those counts. The cost grows with the window's rim.
//
// A team of threads has the counts of one column in shared memory, in as few bits as the window
// allows. The more labels, the fewer teams fit a block, and the larger each is. Labels that don't
// fit at all take several sweeps.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "cuda/launcher.cuh"
#include "cuda/rank/sliding_histogram.cuh"

namespace gpufilter::cuda {

/// `Labels` has `operator()(offset)` for the label at an offset in its plane, which for a missing
/// cell is `label_count` or more, and `entries(label)` for that label's table.
template <class Labels>
struct ShareSweep {
  Labels labels;
  Outline outline;
  Matrix<uint64_t> totals;
  unsigned first_label;  ///< later sweeps add to the totals
  unsigned label_count;
  unsigned count_bits;
  int words;  ///< of a team's counts
  int rows;   ///< that a team does
};

/// A team lies along x, and the teams along y.
template <class Labels>
__global__ void slide_shares_kernel(GPUFILTER_IN_PLACE ShareSweep<Labels> a) {
  extern __shared__ uint32_t all_counts[];
  const auto member = static_cast<int>(threadIdx.x);
  const auto team = static_cast<int>(blockDim.x);
  const auto x = static_cast<int>(blockIdx.x * blockDim.y + threadIdx.y);
  const int top = static_cast<int>(blockIdx.y) * a.rows;
  const int bottom = min(top + a.rows, a.totals.height);
  uint32_t* const counts = all_counts + threadIdx.y * a.words;
  for (int word = member; word < a.words; word += team) counts[word] = 0;
  __syncwarp();

  // Each change sees the count before it, so the changes to the total add up in any order.
  uint64_t total = 0;
  const auto change = [&](unsigned label, int by) {
    const unsigned place = label - a.first_label;
    if (place >= a.label_count) return;
    const unsigned bit = place * a.count_bits;
    const uint32_t word = atomicAdd(&counts[bit / 32], static_cast<uint32_t>(by) << (bit % 32));
    const uint64_t* entry =
        a.labels.entries(label) + (word >> (bit % 32) & (~0U >> (32 - a.count_bits)));
    total += __ldg(entry + by) - __ldg(entry);
  };

  // A team past the last column repeats it, as its warp needs it for the shuffles.
  int corner = top * a.outline.pitch + min(x, a.totals.width - 1);
  for (int i = member; i < a.outline.count; i += team) {
    const int2 run = __ldg(&a.outline.runs[i]);
#pragma unroll 4
    for (int cell = run.x; cell < run.y; cell += a.outline.pitch)
      change(a.labels(corner + cell), 1);
  }
  for (int y = top;; corner += a.outline.pitch) {
    __syncwarp();
    uint64_t all = total;
    for (int step = 1; step < team; step *= 2) all += __shfl_xor_sync(kAllLanes, all, step);
    if (member == 0 && x < a.totals.width) {
      a.totals(x, y) = all + (a.first_label == 0 ? 0 : a.totals(x, y));
    }
    if (++y == bottom) return;
#pragma unroll 2
    for (int i = member; i < a.outline.count; i += team) {
      const int2 run = __ldg(&a.outline.runs[i]);
      const unsigned leaving = a.labels(corner + run.x);
      const unsigned entering = a.labels(corner + run.y);
      if (leaving == entering) continue;
      change(leaving, -1);
      change(entering, 1);
    }
  }
}

/// Fills `totals` for the windows of that outline over the pass's padded source.
template <class Labels>
void slide_shares(const Launcher& launcher, const Pass& pass, const Labels& labels,
                  unsigned label_count, const Outline& outline, Matrix<uint64_t> totals) {
  constexpr unsigned kThreads = 128;
  constexpr unsigned kWords = 9 << 10;  // of a block: 32 teams of the usual 32 grey levels
  const unsigned bits = std::max(8U, std::bit_ceil<unsigned>(std::bit_width<uint64_t>(pass.cells)));
  const unsigned at_once = divide_up(label_count, divide_up(label_count * bits, (kWords - 1) * 32));
  // An odd length puts the same count of neighbouring teams in different banks.
  const unsigned words = divide_up(at_once * bits, 32U) | 1U;
  // A long rim is shared out too, or a piece would have too few threads to fill the GPU.
  const unsigned team =
      std::min<unsigned>(kWarp, std::max(std::bit_ceil(divide_up(kThreads, kWords / words)),
                                         std::bit_ceil(divide_up<unsigned>(outline.count, 16))));
  const unsigned teams = std::min(kThreads / team, kWords / words);
  // Counting a team's first window costs as much as sliding it by half its height.
  const int rows = kWarp + pass.window.height;
  for (unsigned first = 0; first < label_count; first += at_once) {
    launcher.launch(
        slide_shares_kernel<Labels>,
        {blocks_for(totals.width, static_cast<int>(teams)), blocks_for(totals.height, rows)},
        {team, teams}, sizeof(uint32_t) * words * teams,
        ShareSweep<Labels>{labels, outline, totals, first, std::min(at_once, label_count - first),
                           bits, static_cast<int>(words), rows});
  }
}

}  // namespace gpufilter::cuda
