// Any percentile of a large window of any shape, by a walk along its patch's sorted cells.
//
// A thread slides a window down a column. It keeps a pivot in the order, and counts the window's
// cells below it. The next answer is seldom far from the last, so a short walk from the pivot finds
// it (Weiss 2025). Where walks are long the warp gives up, and leaves its columns to the buckets.
#include <algorithm>
#include <bit>
#include <climits>
#include <cmath>
#include <optional>
#include <vector>

#include "cuda/rank/membership.cuh"
#include "cuda/rank/ranked_patches.cuh"

namespace gpufilter::cuda {
namespace {

constexpr int kMostWarps = 8;  // across the widest patch
constexpr int kCoarseBins = 256;
constexpr int kOwnBins = kCoarseBins / kWarp;

struct alignas(16) OwnBins : std::array<int, kOwnBins> {};

struct Arguments {
  RankedPatches ranked;
  Outline sideways;  ///< the window's runs along its rows
  Sink sink;
  Matrix<uint8_t> skipped;
  int rows;    ///< for a thread
  int budget;  ///< of cells for a thread to walk through
};

/// A place in a patch's order, and how a window's cells lie about it.
struct Pivot {
  int granule = 0;
  int valid = 0;
  int below = 0;  ///< the valid cells in earlier granules
};

/// Counts valid cells, and those before a granule, as they enter and leave a window.
class Change {
 public:
  __device__ explicit Change(int granule) : granule_(granule) {}

  __device__ void exchange(const Bin* leaving, const Bin* entering) {
    add(lost_, leaving);
    add(gained_, entering);
  }

  /// As the window at `corner` moves one cell along the outline's runs.
  __device__ void slide(const Outline& outline, const Bin* corner) {
#pragma unroll 8
    for (int i = 0; i < outline.count; ++i) {
      const int2 run = __ldg(&outline.runs[i]);
      exchange(corner + run.x, corner + run.y);
    }
  }

  [[nodiscard]] __device__ int valid() const { return gained_.missing - lost_.missing; }
  [[nodiscard]] __device__ int below() const { return valid() + lost_.less - gained_.less; }

 private:
  /// Both count downwards, as a shifted sign takes fewer instructions than a comparison.
  struct Signs {
    int missing = 0;
    int less = 0;  ///< includes the missing
  };

  __device__ void add(Signs& signs, const Bin* cell) const {
    static_assert(static_cast<int16_t>(kNoBin) == -1);
    const int granule = __ldg(reinterpret_cast<const int16_t*>(cell));
    signs.missing += granule >> 31;
    signs.less += (granule - granule_) >> 31;
  }

  int granule_;
  Signs lost_;
  Signs gained_;
};

template <class Shape>
class Walker {
 public:
  /// The window is that of the result at (x, y) of the patch's square.
  __device__ Walker(const RankedPatches& ranked, const Shape& shape, int patch, int x, int y)
      : ranked_(ranked),
        shape_(shape),
        places_(reinterpret_cast<const uint4*>(shape.places + ranked.patches.start(patch))),
        corner_(ranked.granules + ranked.patches.start(patch) + y * ranked.outline.pitch + x),
        x_(x + ranked.patches.window_width / 2),
        y_(y + ranked.patches.window_height / 2) {}

  /// For a whole warp, whose first `lanes` have windows side by side. Gives each a pivot near its
  /// percentile.
  __device__ void start(const Outline& sideways, int lanes) {
    extern __shared__ __align__(16) int histograms[];
    const std::span<int> counts(histograms + threadIdx.y * kCoarseBins, kCoarseBins);
    const int lane = static_cast<int>(threadIdx.x);
    // A bin is a whole number of steps.
    const int shift = max(32 - __clz(ranked_.patches.cells() / kGranule / kCoarseBins), 1);
    SlidingHistogram histogram(
        ranked_.outline, corner_ - lane, counts, [=](Bin granule) { return granule >> shift; },
        [](Bin, int) {});

    // All try the first window's pivot, and count what they gain and lose against a neighbour.
    pivot_ = pivot_in(counts, shift);
    Change change(pivot_.granule);
    if (lane > 0 && lane < lanes) change.slide(sideways, corner_ - 1);
    pivot_.valid += warp_scan(change.valid());
    pivot_.below += warp_scan(change.below());

    // Across a slope that leaves long walks, and it is quicker to slide the histogram.
    const int away = abs(ranked_.percentile.ranks(max(pivot_.valid, 1)).low - pivot_.below);
    if (__all_sync(kAllLanes, away <= 4 * sideways.count + pivot_.valid / 64)) return;
    for (int window = 1; window < lanes; ++window) {
      histogram.slide(sideways);
      const Pivot found = pivot_in(counts, shift);
      if (lane == window) pivot_ = found;
    }
  }

  [[nodiscard]] __device__ int valid() const { return pivot_.valid; }

  __device__ void slide_down() {
    const Outline& outline = ranked_.outline;
    Change change(pivot_.granule);
    if constexpr (std::is_same_v<Shape, InRectangle> || std::is_same_v<Shape, InSmallRectangle>) {
      const Bin* entering = corner_ + ranked_.patches.window_height * outline.pitch;
#pragma unroll 8
      for (int i = 0; i < outline.count; ++i) change.exchange(corner_ + i, entering + i);
    } else {
      change.slide(outline, corner_);
    }
    pivot_.valid += change.valid();
    pivot_.below += change.below();
    corner_ += outline.pitch;
    ++y_;
  }

  /// The place in the patch's order of the window's cell of that rank. It spends `budget` on each
  /// cell that it reads, and if that falls below 0 the answer is void.
  __device__ int find(int rank, int& budget) {
    unsigned members = 0;
    // One loop serves both directions, so that a warp's lanes stay together.
    while (true) {
      budget -= kStep * kGranule;
      if (budget < 0) return 0;
      const bool down = rank < pivot_.below;
      if (down) pivot_.granule -= kStep;
      members = members_of(pivot_.granule);
      const int held = __popc(members);
      if (down) pivot_.below -= held;
      if (rank >= pivot_.below + held) {
        pivot_.below += held;
        pivot_.granule += kStep;
      } else if (rank >= pivot_.below) {
        break;
      }
    }
    for (int skip = rank - pivot_.below; skip > 0; --skip) members &= members - 1;
    return pivot_.granule * kGranule + __ffs(static_cast<int>(members)) - 1;
  }

 private:
  static constexpr int kInLoad = sizeof(uint4) / sizeof(typename Shape::Listed);
  static constexpr int kLoads = 4;
  /// The granules that one step of a walk reads.
  static constexpr int kStep = kLoads * kInLoad / kGranule;

  /// The start of the coarse bin that holds the histogram's percentile.
  [[nodiscard]] __device__ Pivot pivot_in(std::span<const int> counts, int shift) const {
    const OwnBins own = reinterpret_cast<const OwnBins*>(counts.data())[threadIdx.x];
    int total = 0;
    for (const int count : own) total += count;
    const int valid = warp_reduce(total);
    if (valid == 0) return {ranked_.patches.cells() / kGranule / 2 / kStep * kStep};

    const int rank = ranked_.percentile.ranks(valid).low;
    int through = warp_scan(total) - total;
    int bins = 0;
    int below = 0;
    for (const int count : own) {
      through += count;
      bins += through <= rank ? 1 : 0;
      below += through <= rank ? count : 0;
    }
    return {warp_reduce(bins) << shift, valid, warp_reduce(below)};
  }

  /// A bit for each cell that the window holds in the step from that granule.
  [[nodiscard]] __device__ unsigned members_of(int granule) const {
    const uint4* first = places_ + granule * (kGranule / kInLoad);
    unsigned members = 0;
#pragma unroll
    for (int load = 0; load < kLoads; ++load) {
      const uint4 loaded = __ldg(first + load);
      const std::array words{loaded.x, loaded.y, loaded.z, loaded.w};
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        members |= shape_.members(words[i], x_, y_) << (load * kInLoad + i * kInLoad / 4);
      }
    }
    return members;
  }

  const RankedPatches& ranked_;
  const Shape& shape_;
  const uint4* places_;
  const Bin* corner_;
  int x_;  ///< of the window's centre
  int y_;
  Pivot pivot_;
};

template <class Shape>
__global__ void __launch_bounds__(kWarp* kMostWarps, 4)
    pivot_kernel(GPUFILTER_IN_PLACE Arguments a, GPUFILTER_IN_PLACE Shape shape) {
  const Patches& patches = a.ranked.patches;
  const Percentile& percentile = a.ranked.percentile;
  const int patch = static_cast<int>(blockIdx.y);
  const int group = static_cast<int>(threadIdx.y);
  const int column = group * kWarp + static_cast<int>(threadIdx.x);
  const int first = static_cast<int>(blockIdx.x) * a.rows;
  const int x = patches.left(patch) + column;
  const int top = patches.top(patch) + first;
  const int lanes = min(a.sink.width - patches.left(patch) - group * kWarp, kWarp);
  if (lanes <= 0 || top >= a.sink.height) return;

  const int64_t start = patches.start(patch);
  const int last = min(top + a.rows, a.sink.height) - 1;
  const bool present = x < a.sink.width;
  Walker walker(a.ranked, shape, patch, column, first);
  walker.start(a.sideways, lanes);
  int budget = a.budget;
  for (int y = top;; ++y) {
    if (present && !a.sink.policy_decides(x, y)) {
      if (const int n = walker.valid(); n == 0) {
        a.sink.store_invalid(x, y);
      } else {
        const Ranks ranks = percentile.ranks(n);
        const int low = walker.find(ranks.low, budget);
        const int high = ranks.high != ranks.low ? walker.find(ranks.high, budget) : low;
        if (budget >= 0) {
          percentile.store(a.sink, x, y, n, patches.key(start + low), patches.key(start + high));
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
  return {launcher.place(runs, arena), static_cast<int>(runs.size()), 1};
}

/// The ring that has just the window's cells, if there is one.
std::optional<Ring> ring_of(const Pass& pass) {
  int least = INT_MAX;
  int most = 0;
  for (const Run& run : pass.runs) {
    const int last = run.dy + run.length - 1;
    const int nearest = std::clamp(0, run.dy, last);
    const int farthest = std::max(-run.dy, last);
    least = std::min(least, run.dx * run.dx + nearest * nearest);
    most = std::max(most, run.dx * run.dx + farthest * farthest);
  }
  // That ring holds the window, so they are the same if it has no more cells.
  const auto within = [](int squared) {
    int64_t cells = 0;
    for (int dx = 0; dx * dx <= squared; ++dx) {
      cells += (dx == 0 ? 1 : 2) * (2 * static_cast<int64_t>(std::sqrt(squared - dx * dx)) + 1);
    }
    return cells;
  };
  if (within(most) - within(least - 1) != pass.cells) return {};
  return Ring{static_cast<uint32_t>(least), static_cast<uint32_t>(most - least)};
}

}  // namespace

Matrix<uint8_t> rank_by_pivots(const Launcher& launcher, const KernelJob& job,
                               const RankedPatches& ranked, Arena& arena) {
  const Pass& pass = *job.pass;
  const Patches& patches = ranked.patches;
  // On a smooth slope the answer moves by a row of the patch. Four times that costs about half of
  // what the buckets would.
  const int allowance = patches.width * 4;
  // On noise, the worst lane's count changes by about this. A thin window's cells lie far apart.
  const double drift = 1.5 * std::sqrt(static_cast<double>(pass.runs.size()));
  if (drift * patches.cells() > static_cast<double>(allowance * pass.cells)) return {};

  // More rows share a thread's start, but a small job needs many threads to fill the GPU.
  const int rows = static_cast<int>(
      std::clamp<uint64_t>(std::bit_floor<uint64_t>(job.rect.area() >> 18), 8, 32));
  // A window of many upright slats would cost more to start on than to slide.
  const Outline sideways = place_sideways(launcher, pass, patches.width, arena);
  if (sideways.count > rows * (ranked.outline.count + patches.height)) return {};

  const auto skipped = arena.matrix<uint8_t>(patches.side / kWarp, patches.count);
  launcher.fill(skipped.data, static_cast<size_t>(skipped.pitch) * skipped.height, 0);
  // The first walk crosses up to a coarse bin. The rest lets a few long walks pass.
  const int budget = (rows + 16) * allowance + patches.cells() / kCoarseBins * 2;
  // A block is as wide as the patch, so that its warps share the rows that they load.
  const int warps = patches.side / kWarp;
  const auto launch = [&]<class Shape>(const Shape& shape) {
    launcher.launch(pivot_kernel<Shape>,
                    {blocks_for(patches.side, rows), static_cast<unsigned>(patches.count)},
                    dim3(kWarp, warps), sizeof(int) * kCoarseBins * warps,
                    Arguments{ranked, sideways, job.sink(), skipped, rows, budget}, shape);
  };
  const int radius_x = pass.window.radius_x();
  const int radius_y = pass.window.radius_y();
  const bool small = ranked.short_places != nullptr;
  if (pass.rectangular()) {
    small ? launch(InSmallRectangle{ranked.short_places, radius_x, radius_y})
          : launch(InRectangle{patches.places, radius_x, radius_y});
  } else if (const auto ring = ring_of(pass)) {
    small ? launch(InSmallRing{ranked.short_places, *ring}) : launch(InRing{patches.places, *ring});
  } else {
    launch(InFootprint{patches.places, patches});
  }
  return skipped;
}

}  // namespace gpufilter::cuda
