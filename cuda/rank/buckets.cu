// Any percentile or the spread of a large window of any shape, in O(radius) steps a result whatever
// the data.
//
// A patch's order is cut into buckets of equal size. A warp slides a histogram of buckets down a
// column of windows. It gives the bucket that holds the wanted rank; the warp then reads through
// that bucket for the cells that lie within the window.
#include "core/kernels/spread.h"
#include "cuda/rank/ranked_patches.cuh"

namespace gpufilter::cuda {
namespace {

constexpr int kBuckets = 1024;
constexpr int kWarps = 8;

struct Buckets {
  Patches patches;
  const Bin* granules;
  int size;          ///< cells in a bucket
  uint32_t inverse;  ///< 2^32 over the granules in a bucket, rounded up
};

/// Finds ranks in one warp's histogram. It stays at a row of 32 buckets, one a lane, and knows how
/// many of the window's cells lie below them, since the next window's answer is seldom far away.
struct Finder {
  int first = 0;
  int below = 0;
  int below_change = 0;  ///< that this lane has seen since `below` was last brought up to date

  /// The place in the patch's order of the cell of that rank in the window at (x, y).
  __device__ int find(const Buckets& buckets, const Place* places, const int* counts, int rank,
                      int x, int y) {
    const int lane = static_cast<int>(threadIdx.x);
    while (rank < below) {
      first -= kWarp;
      below -= warp_reduce(counts[first + lane]);
    }
    int own = counts[first + lane];
    for (int total = warp_reduce(own); rank >= below + total; total = warp_reduce(own)) {
      below += total;
      first += kWarp;
      own = counts[first + lane];
    }
    const int through = warp_scan(own);
    const int holder = __popc(__ballot_sync(kAllLanes, below + through <= rank));
    int wanted = rank - below - __shfl_sync(kAllLanes, through - own, holder);

    const Patches& patches = buckets.patches;
    for (int index = (first + holder) * buckets.size + lane;; index += kWarp) {
      const bool held = index < patches.cells() && patches.holds(x, y, __ldg(&places[index]));
      const unsigned members = __ballot_sync(kAllLanes, held);
      if (wanted < __popc(members)) {
        const int through_lane = __popc(members & (kAllLanes >> (kWarp - 1 - lane)));
        return index - lane + __popc(__ballot_sync(kAllLanes, through_lane <= wanted));
      }
      wanted -= __popc(members);
    }
  }
};

// A Statistic's `find` gets `index_of(finder, rank)`, which gives a place in the patch's order, and
// what it found for the window above.

struct PercentileOf {
  static constexpr int kFinders = 1;
  using Found = int2;

  Output output;
  Percentile percentile;

  template <class IndexOf, class KeyAt>
  __device__ Found find(int n, const IndexOf& index_of, const KeyAt& /*key_at*/,
                        const Found& /*above*/) const {
    const Ranks wanted = percentile.ranks(n);
    const int low = index_of(0, wanted.low);
    return {low, wanted.high != wanted.low ? index_of(0, wanted.high) : low};
  }

  template <class KeyAt>
  __device__ void store(const Found& found, int n, const KeyAt& key_at, int x, int y) const {
    percentile.store(output.sink, x, y, n, key_at(found.x), key_at(found.y));
  }
};

template <class Real>
struct SpreadOf {
  static constexpr int kFinders = kSpreadFinders;
  using Found = FoundSpread<KeyOrder<Real>>;

  Output output;

  template <class IndexOf, class KeyAt>
  __device__ Found find(int n, const IndexOf& index_of, const KeyAt& key_at,
                        const Found& above) const {
    return find_spread<KeyOrder<Real>>(
        output.sink.centre.codec, n, above.start,
        [&](auto finder, int rank) { return key_at(index_of(finder, rank)); });
  }

  template <class KeyAt>
  __device__ void store(const Found& found, int /*n*/, const KeyAt& /*key_at*/, int x,
                        int y) const {
    found.store(output, x, y);
  }
};

// Registers are limited to leave room for five blocks at a time. Turing can run only four.
constexpr int kBlocks = kChip < 80 ? 4 : 5;

template <class Statistic>
__global__ void __launch_bounds__(kWarp* kWarps, Statistic::kFinders == 1 ? kBlocks : 3)
    bucket_kernel(GPUFILTER_IN_PLACE Buckets buckets, GPUFILTER_IN_PLACE Outline outline,
                  GPUFILTER_IN_PLACE Statistic statistic, Matrix<uint8_t> skipped) {
  __shared__ int histograms[kWarps][kBuckets];
  const Sink& sink = statistic.output.sink;
  const Patches& patches = buckets.patches;
  const int lane = static_cast<int>(threadIdx.x);
  const int patch = static_cast<int>(blockIdx.y);
  const int column = static_cast<int>(blockIdx.x * kWarps + threadIdx.y);
  const int x = patches.left(patch) + column;
  const int top = patches.top(patch);
  if (x >= sink.width || (skipped.data != nullptr && skipped(column / kWarp, patch) == 0)) return;
  const int rows = min(patches.side, sink.height - top);
  const int64_t start = patches.start(patch);

  int* counts = histograms[threadIdx.y];
  std::array<Finder, Statistic::kFinders> finders;
  int n = 0;
  int n_change = 0;
  typename Statistic::Found found{};
  // Each lane keeps the answer for one row, and the warp stores 32 at a time.
  int own_n = 0;
  typename Statistic::Found own{};

  const auto notice = [&](Bin bin, int change) {
    n_change += change;
    unrolled<Statistic::kFinders>([&](int i) {
      if (bin < finders[i].first) finders[i].below_change += change;
    });
  };
  const auto key_at = [&](int index) { return patches.key(start + index); };
  const auto visit = [&](int row) {
    n += warp_reduce(n_change);
    n_change = 0;
    unrolled<Statistic::kFinders>([&](int i) {
      finders[i].below += warp_reduce(finders[i].below_change);
      finders[i].below_change = 0;
    });
    const auto index_of = [&](int finder, int rank) {
      return finders[finder].find(buckets, patches.places + start, counts, rank, column, row);
    };
    if (n > 0) found = statistic.find(n, index_of, key_at, found);
    if (lane == row % kWarp) {
      own_n = n;
      own = found;
    }
    if (row % kWarp != kWarp - 1 && row != rows - 1) return;
    const int y = top + row / kWarp * kWarp + lane;
    if (y > top + row || sink.policy_decides(x, y)) return;
    if (own_n == 0) return sink.store_invalid(x, y);
    statistic.store(own, own_n, key_at, x, y);
  };
  const auto bucket_of = [&](Bin granule) { return __umulhi(granule, buckets.inverse); };
  slide_histogram(outline, buckets.granules + start + column, rows, {counts, kBuckets}, bucket_of,
                  notice, visit);
}

}  // namespace

void rank_by_buckets(const Launcher& launcher, const KernelJob& job, const RankedPatches& ranked,
                     Matrix<uint8_t> skipped) {
  const Patches& patches = ranked.patches;
  const int size = round_up(divide_up(patches.cells(), kBuckets), kWarp);
  const Buckets buckets{patches, ranked.granules, size, UINT32_MAX / (size / kGranule) + 1};
  const auto run = [&]<class Statistic>(const Statistic& statistic) {
    launcher.launch(bucket_kernel<Statistic>,
                    {blocks_for(patches.side, kWarps), static_cast<unsigned>(patches.count)},
                    {kWarp, kWarps}, 0, buckets, ranked.outline, statistic, skipped);
  };
  const Output& output = job.outputs.front();
  if (job.pass->measure == Measure::percentile) return run(PercentileOf{output, ranked.percentile});
  job.pass->in_floats ? run(SpreadOf<float>{output}) : run(SpreadOf<double>{output});
}

}  // namespace gpufilter::cuda
