// Any percentile of a large window of any shape, by a walk along its patch's sorted cells.
//
// A thread slides a window down a column. It keeps a pivot in the order, and counts the window's
// cells below it. The next answer is seldom far from the last, so a short walk from the pivot finds
// it (Weiss 2025). Where walks are long the warp gives up, and leaves its columns to the buckets.
#include <algorithm>
#include <bit>
#include <cmath>
#include <vector>

#include "core/kernels/order.h"
#include "cuda/rank/ranked_patches.cuh"

namespace gpufilter::cuda {
namespace {

constexpr int kWarps = 2;
constexpr int kCoarseBins = 256;

struct Arguments {
  RankedPatches ranked;
  Outline sideways;  ///< the window's runs along its rows
  Sink sink;
  Matrix<uint8_t> skipped;
  double q;
  int rows;    ///< for a thread
  int budget;  ///< of granules for a thread to walk through
};

/// A window's valid cells, and those of them in the granules before the pivot.
struct Counts {
  int valid = 0;
  int below = 0;

  __device__ void exchange(int leaving, int entering, int pivot) {
    // Each term is -1 or 0, which takes fewer instructions than a comparison.
    valid += ((leaving - kNoBin) >> 31) - ((entering - kNoBin) >> 31);
    below += ((leaving - pivot) >> 31) - ((entering - pivot) >> 31);
  }

  /// Moves the window at `corner` one cell along its runs.
  __device__ void slide(const Outline& outline, const Bin* corner, int pivot) {
#pragma unroll 4
    for (int i = 0; i < outline.count; ++i) {
      const int2 run = __ldg(&outline.runs[i]);
      exchange(__ldg(&corner[run.x]), __ldg(&corner[run.y]), pivot);
    }
  }
};

template <bool Rectangular>
class Walker {
 public:
  /// The window is that of the result at (x, y) of the patch's square.
  __device__ Walker(const RankedPatches& ranked, int patch, int x, int y)
      : patches_(ranked.patches),
        outline_(ranked.outline),
        places_(patches_.places + patches_.start(patch)),
        corner_(ranked.granules + patches_.start(patch) + y * outline_.pitch + x),
        place_(y << 16 | x) {}

  /// For a whole warp, whose first `lanes` have windows side by side. It counts only the middle
  /// one's cells, and the others' by what each gains and loses against its neighbour.
  __device__ void start(const Outline& sideways, int lanes, double q) {
    const int lane = static_cast<int>(threadIdx.x);
    const int middle = lanes / 2;
    start_at(corner_ - lane + middle, q);
    Counts change;
    if (lane > 0 && lane < lanes) change.slide(sideways, corner_ - 1, pivot_);
    const auto from_middle = [&](int own) {
      const int through = warp_scan(own);
      return through - __shfl_sync(kAllLanes, through, middle);
    };
    counts_.valid += from_middle(change.valid);
    counts_.below += from_middle(change.below);
  }

  [[nodiscard]] __device__ int valid() const { return counts_.valid; }

  __device__ void slide_down() {
    if constexpr (Rectangular) {
      const Bin* entering = corner_ + patches_.window_height * outline_.pitch;
#pragma unroll 8
      for (int i = 0; i < outline_.count; ++i) {
        counts_.exchange(__ldg(&corner_[i]), __ldg(&entering[i]), pivot_);
      }
    } else {
      counts_.slide(outline_, corner_, pivot_);
    }
    corner_ += outline_.pitch;
    place_ += 1U << 16U;
  }

  /// The place in the patch's order of the window's cell of that rank. It spends one of `budget`
  /// on each granule, and if that falls below 0 the answer is void.
  __device__ int find(int rank, int& budget) {
    // One loop serves both directions, so that a warp's lanes stay together.
    while (--budget >= 0) {
      const bool down = rank < counts_.below;
      if (down) --pivot_;
      unsigned members = members_of(pivot_);
      const int held = __popc(members);
      if (down) counts_.below -= held;
      int wanted = rank - counts_.below;
      if (wanted >= held) {
        counts_.below += held;
        ++pivot_;
      } else if (wanted >= 0) {
        for (; wanted > 0; --wanted) members &= members - 1;
        return pivot_ * kGranule + __ffs(static_cast<int>(members)) - 1;
      }
    }
    return 0;
  }

 private:
  /// Gives every lane a pivot just below one window's percentile, and that window's counts.
  __device__ void start_at(const Bin* corner, double q) {
    __shared__ int histograms[kWarps][kCoarseBins];
    constexpr int kOwnBins = kCoarseBins / kWarp;
    const int granules = patches_.cells() / kGranule;
    const int shift = 32 - __clz(granules / kCoarseBins);
    slide_histogram(
        outline_, corner, 1, histograms[threadIdx.y], [&](Bin granule) { return granule >> shift; },
        [](Bin, int) {}, [](int) {});
    const std::span<const int, kOwnBins> own(&histograms[threadIdx.y][threadIdx.x * kOwnBins],
                                             kOwnBins);
    int total = 0;
    for (const int count : own) total += count;
    counts_.valid = warp_reduce(total);

    const int rank = Quantile::of(q, max(counts_.valid, 1)).rank;
    int through = warp_scan(total) - total;
    int bins = 0;
    int below = 0;
    for (const int count : own) {
      through += count;
      bins += through <= rank ? 1 : 0;
      below += through <= rank ? count : 0;
    }
    counts_.below = warp_reduce(below);
    pivot_ = counts_.valid > 0 ? warp_reduce(bins) << shift : granules / 2;
  }

  /// A bit for each of the granule's cells that the window holds.
  [[nodiscard]] __device__ unsigned members_of(int granule) const {
    static_assert(kGranule == 8);
    const auto* first = reinterpret_cast<const uint4*>(places_) + 2 * granule;
    const uint4 low = __ldg(first);
    const uint4 high = __ldg(first + 1);
    const std::array<Place, kGranule> places{low.x,  low.y,  low.z,  low.w,
                                             high.x, high.y, high.z, high.w};
    const Place last = place_ + ((patches_.window_height - 1) << 16 | (patches_.window_width - 1));
    unsigned members = 0;
#pragma unroll
    for (int i = 0; i < kGranule; ++i) {
      // Beyond the window, a half of one of the two differences is negative.
      const Place offset = places[i] - place_;
      bool held = ((offset | (last - places[i])) & 0x80008000U) == 0;
      if constexpr (!Rectangular) {
        held = held && __ldg(&patches_.footprint[(offset >> 16U) * patches_.window_width +
                                                 (offset & 0xffffU)]) != 0;
      }
      if (held) members |= 1U << i;
    }
    return members;
  }

  const Patches& patches_;
  const Outline& outline_;
  const Place* places_;
  const Bin* corner_;
  Place place_;    ///< of `corner_`
  int pivot_ = 0;  ///< a granule
  Counts counts_;
};

template <bool Rectangular>
__global__ void __launch_bounds__(kWarp* kWarps, 16)
    pivot_kernel(const __grid_constant__ Arguments a) {
  const Patches& patches = a.ranked.patches;
  const int patch = static_cast<int>(blockIdx.z);
  const int group = static_cast<int>(blockIdx.x * kWarps + threadIdx.y);
  const int column = group * kWarp + static_cast<int>(threadIdx.x);
  const int first = static_cast<int>(blockIdx.y) * a.rows;
  const int x = patches.left(patch) + column;
  const int top = patches.top(patch) + first;
  const int lanes = min(a.sink.width - patches.left(patch) - group * kWarp, kWarp);
  if (lanes <= 0 || top >= a.sink.height) return;
  const bool present = x < a.sink.width;

  const int64_t start = patches.start(patch);
  const int last = min(top + a.rows, a.sink.height) - 1;
  Walker<Rectangular> walker(a.ranked, patch, column, first);
  walker.start(a.sideways, lanes, a.q);
  int budget = a.budget;
  for (int y = top;; ++y) {
    if (present && !a.sink.policy_decides(x, y)) {
      if (walker.valid() == 0) {
        a.sink.store_invalid(x, y);
      } else {
        const Quantile at = Quantile::of(a.q, walker.valid());
        const int low = walker.find(at.rank, budget);
        const int high =
            at.percent > 0 ? walker.find(min(at.rank + 1, walker.valid() - 1), budget) : low;
        if (budget >= 0) {
          a.sink.store_between(x, y, patches.key(start + low), patches.key(start + high),
                               at.percent);
        }
      }
    }
    // The warp has waited for its longest walk.
    budget = warp_reduce<int, cooperative_groups::less>(budget);
    if (budget < 0) a.skipped(group, patch) = 1;
    if (budget < 0 || y == last) return;
    if (present) walker.slide_down();
  }
}

Outline place_sideways(const Launcher& launcher, const Pass& pass, int pitch, Arena& arena) {
  const Window& window = pass.window;
  std::vector<int2> runs;
  const auto footprint = pass.rectangular() ? std::vector<uint8_t>{} : footprint_of(pass);
  for (int y = 0; y < window.height; ++y) {
    if (footprint.empty()) {
      runs.push_back({y * pitch, y * pitch + window.width});
      continue;
    }
    const uint8_t* row = &footprint[y * window.width];
    for (int x = 0; x < window.width; ++x) {
      if (row[x] == 0) continue;
      if (x == 0 || row[x - 1] == 0) runs.push_back({y * pitch + x, 0});
      runs.back().y = y * pitch + x + 1;
    }
  }
  return {launcher.place(runs, arena), static_cast<int>(runs.size()), pitch};
}

}  // namespace

Matrix<uint8_t> rank_by_pivots(const Launcher& launcher, const KernelJob& job,
                               const RankedPatches& ranked, Arena& arena) {
  const Pass& pass = *job.pass;
  const Patches& patches = ranked.patches;
  // On a smooth slope the answer moves by a row of the patch. Four times that costs about half of
  // what the buckets would.
  const int allowance = patches.width * 4 / kGranule;
  // On noise, the worst lane's count changes by about this. A thin window's cells lie far apart.
  const double drift = 1.5 * std::sqrt(static_cast<double>(pass.runs.size()));
  if (drift * patches.cells() > static_cast<double>(allowance * pass.cells) * kGranule) return {};

  // More rows share a thread's start, but a small job needs many threads to fill the GPU.
  const int rows = static_cast<int>(
      std::clamp<uint64_t>(std::bit_floor<uint64_t>(job.rect.area() >> 18), 8, 32));
  // A window of many upright slats would cost more to start on than to slide.
  const Outline sideways = place_sideways(launcher, pass, patches.width, arena);
  if (sideways.count > rows * (ranked.outline.count + patches.height)) return {};

  const auto skipped = arena.matrix<uint8_t>(patches.side / kWarp, patches.count);
  launcher.fill(skipped.data, static_cast<size_t>(skipped.pitch) * skipped.height, 0);
  // The first walk starts from a coarse bin of a window that is up to half a warp away.
  const int budget = (rows + kWarp / 2) * allowance + patches.cells() / kGranule / kCoarseBins * 2;
  launcher.launch(pass.rectangular() ? pivot_kernel<true> : pivot_kernel<false>,
                  {blocks_for(patches.side, kWarp * kWarps), blocks_for(patches.side, rows),
                   static_cast<unsigned>(patches.count)},
                  {kWarp, kWarps}, 0,
                  Arguments{ranked, sideways, job.sink(), skipped, pass.q, rows, budget});
  return skipped;
}

}  // namespace gpufilter::cuda
