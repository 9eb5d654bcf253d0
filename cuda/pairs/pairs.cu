// Primitive::pairs. A thread slides the sums of one column down the raster, and each window adds up
// its columns from shared memory. Where the matrices are needed, they slide beforehand.
#include "core/kernels/pairs.h"

#include <vector>

#include "cuda/frequency/slide_shares.cuh"
#include "cuda/kernels.h"

namespace gpufilter::cuda {
namespace {

using pair_steps::Direction;
using pair_steps::kDirections;
using pair_steps::Pairs;
using pair_steps::Sums;
using Totals = std::array<Matrix<uint64_t>, kDirections>;

/// A block's, halo included.
constexpr int kColumns = 256;

struct PairLabels {
  Pairs pairs;
  Direction direction;

  __device__ unsigned operator()(int offset) const { return pairs.label(direction, offset); }
  [[nodiscard]] __device__ const uint64_t* entries(unsigned label) const {
    return pairs.shares + (static_cast<int>(label) < pairs.level_count ? pairs.diagonal : 0);
  }
};

Totals total_shares(const Launcher& launcher, const KernelJob& job, const Pairs& pairs,
                    Arena& arena) {
  // The outline of each direction's corners is the start of one of these.
  const int pitch = pairs.levels.pitch;
  const int width = job.pass->window.width;
  std::vector<int2> runs;
  for (const Direction& direction : pairs.directions) {
    for (int x = 0; x < width; ++x) runs.push_back({x, x + direction.rows * pitch});
  }
  const int2* const placed = launcher.place(runs, arena);
  Totals totals;
  for (int i = 0; i < kDirections; ++i) {
    const Direction& direction = pairs.directions.at(i);
    totals.at(i) = arena.matrix<uint64_t>(job.rect.width, job.rect.height);
    if (launcher.measuring()) continue;
    slide_shares(launcher, *job.pass, PairLabels{pairs, direction}, pairs.label_count(),
                 {placed + int64_t{i} * width, direction.columns, pitch}, totals.at(i));
  }
  return totals;
}

/// For OneOutput::finish.
struct Finisher {
  template <class Real>
  static __device__ void finish(const std::array<Cooccurrence<Real>, kDirections>& matrices,
                                const Output& output, int x, int y) {
    with_formula<Measure::pairs>(output.formula, [&](const auto& formula) {
      output.sink.store(x, y, pair_steps::mean_of(formula, matrices));
    });
  }
};

template <class Outputs>
struct Arguments {
  Pairs pairs;
  Totals totals;
  Outputs outputs;
  int across;  ///< results in a block's row
  int rows;
};

/// With `OnlyGaps` it serves only the sums before kPairNearness, and is twice as quick.
template <class Real, bool OnlyGaps, class Outputs>
__global__ void __launch_bounds__(kColumns) pairs_kernel(GPUFILTER_IN_PLACE Arguments<Outputs> a) {
  constexpr int kSums = OnlyGaps ? kPairNearness : kPairSums;
  __shared__ uint32_t shared[kSums][kDirections][kColumns];
  const Pairs& pairs = a.pairs;
  const Sink& sink = a.outputs.first.sink;
  const auto thread = static_cast<int>(threadIdx.x);
  const int x = static_cast<int>(blockIdx.x) * a.across + thread;
  const int top = static_cast<int>(blockIdx.y) * a.rows;
  const int bottom = min(top + a.rows, sink.height);

  std::array<Sums, kDirections> columns{};
  const auto terms = [&](int i, int y) {
    const Direction& direction = pairs.directions[i];
    const int column = max(0, min(x, sink.width + direction.columns - 2));
    return pairs.terms(direction, y * pairs.levels.pitch + column);
  };
  const auto add = [&](int i, const Sums& more, int sign) {
    unrolled<kSums>([&](int sum) { columns[i][sum] += sign * more[sum]; });
  };
  unrolled<kDirections>([&](int i) {
    for (int row = 0; row + 1 < pairs.directions[i].rows; ++row) add(i, terms(i, top + row), 1);
  });

  for (int y = top; y < bottom; ++y) {
    unrolled<kDirections>([&](int i) { add(i, terms(i, y + pairs.directions[i].rows - 1), 1); });
    __syncthreads();
    unrolled<kSums>([&](int sum) {
      if (!pairs.wants(sum)) return;
      unrolled<kDirections>([&](int i) { shared[sum][i][thread] = columns[i][sum]; });
    });
    __syncthreads();
    unrolled<kDirections>([&](int i) { add(i, terms(i, y), -1); });
    if (thread >= a.across || x >= sink.width || a.outputs.policy_decides(x, y)) continue;

    // Only the direction north has more columns than the first.
    const int narrow = pairs.directions[0].columns;
    std::array<Sums, kDirections> windows{};
    unrolled<kSums>([&](int sum) {
      if (!pairs.wants(sum)) return;
#pragma unroll 2
      for (int dx = 0; dx < narrow; ++dx) {
        unrolled<kDirections>([&](int i) { windows[i][sum] += shared[sum][i][thread + dx]; });
      }
#pragma unroll 1
      for (int dx = narrow; dx < pairs.directions[pair_steps::kNorth].columns; ++dx) {
        windows[pair_steps::kNorth][sum] += shared[sum][pair_steps::kNorth][thread + dx];
      }
    });
    const auto matrices = array_of<Cooccurrence<Real>, kDirections>([&](int i) {
      if (pairs.directions[i].columns == 0) windows[i][kPairCount] = 0;
      if constexpr (OnlyGaps) return Cooccurrence<Real>{windows[i]};
      return pairs.matrix<Real>(windows[i], pairs.wants(kPairShares) ? a.totals[i](x, y) : 0);
    });
    a.outputs.finish_undecided(Finisher{}, matrices, x, y);
  }
}

}  // namespace

void StreamKernels::pairs(const KernelJob& job, Arena& arena) {
  const Launcher launcher(stream_, arena);
  const Window& window = job.pass->window;
  const Pairs pairs = Pairs::place(launcher, job, arena);
  const Totals totals =
      pairs.wants(kPairShares) ? total_shares(launcher, job, pairs, arena) : Totals{};
  const int across = kColumns - window.width + 1;
  const int rows = std::max(16, window.height);
  with_outputs(launcher, job.outputs, arena, [&]<class Outputs>(const Outputs& outputs) {
    auto* kernel = pairs_kernel<float, false, Outputs>;
    if (pairs.needs < 1U << kPairNearness) kernel = pairs_kernel<float, true, Outputs>;
    launcher.launch(job.pass->in_floats ? kernel : pairs_kernel<double, false, Outputs>,
                    {blocks_for(job.sink().width, across), blocks_for(job.sink().height, rows)},
                    kColumns, 0, Arguments<Outputs>{pairs, totals, outputs, across, rows});
  });
}

}  // namespace gpufilter::cuda
