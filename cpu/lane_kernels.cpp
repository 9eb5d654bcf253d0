// The kernels that are loops over lanes, compiled for each kind of vector.
#include <algorithm>
#include <vector>

#include "core/kernels/sorted_spread.h"
#include "core/kernels/terrain/fit.h"
#include "core/kernels/terrain/walk_rays.h"
#include "core/kernels/visit.h"
#include "cpu/cells/load.h"
#include "cpu/cells/store.h"
#include "cpu/kernels.h"
#include "cpu/reduce/machine.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/lane_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gpufilter::cpu::HWY_NAMESPACE {
namespace {

struct Lanes {
  static constexpr int kCount = kOverhang / sizeof(double);
  static constexpr int kStride = 1;
  static constexpr size_t kAlignment = 64;

  int x;
  int y;

  template <class Real>
  void load(const CellReader& source, int width, std::array<Real, kCount>& values) const {
    if (width - x < kCount) values.fill(0);
    load_values(source, {x, y, std::min(kCount, width - x)}, kMissing<Real>, values.data());
  }

  template <class Real>
  void store(const Sink& sink, const std::array<Real, kCount>& values) const {
    store_values(sink, {x, y, std::min(kCount, sink.width - x)}, values.data());
  }
};

struct LaneMachine : Machine {
  static constexpr bool kQuickDoubles = true;

  template <class T>
  [[nodiscard]] Matrix<T> matrix(int width, int height, Arena& /*arena*/) const {
    const auto made = worker.matrix<T>(width, height);
    // What was left in the overhang may be subnormal, which some processors are very slow with.
    for (int y = 0; y < height && !worker.arena.measuring(); ++y) {
      std::fill(made.row(y) + width, made.row(y + 1), 0);
    }
    return made;
  }

  template <class Real>
  [[nodiscard]] Matrix<Real> padded(const CellReader& source, const KernelJob& job,
                                    Arena& arena) const {
    const Rect rect = job.pass->padded(whole(job.rect.size()));
    const auto values =
        matrix<Real>(static_cast<int>(rect.width), static_cast<int>(rect.height), arena);
    for (int y = 0; y < values.height && !arena.measuring(); ++y) {
      load_values(source, row_of(rect, y), kMissing<Real>, values.row(y));
    }
    return values;
  }

  /// Strip by strip, so that the windows' rows stay in the cache.
  template <class Kernel>
  HWY_NOINLINE HWY_FLATTEN void lanes(int width, int height, const Kernel kernel) const {
    constexpr int kStrip = 8 * Lanes::kCount;
    for (int left = 0; left < width && !worker.arena.measuring(); left += kStrip) {
      for (int y = 0; y < height; ++y) {
        worker.check_stop();
        for (int x = left; x < std::min(left + kStrip, width); x += Lanes::kCount) {
          kernel(Lanes{x, y});
        }
      }
    }
  }
};

void run_lanes(const KernelJob& job, const Worker& worker) {
  const LaneMachine machine{{worker}};
  if (job.pass->primitive == Primitive::fit) {
    fit_steps::fit_in_doubles(machine, job, worker.arena);
  } else if (job.pass->primitive == Primitive::rays) {
    ray_steps::walk(machine, job, worker.arena);
  } else if (job.pass->primitive == Primitive::rank) {
    spread_steps::sort_windows<9, 25, kMostSortedCells>(machine, job, worker.arena);
  } else {
    visit_steps::visit(machine, job, worker.arena);
  }
}

}  // namespace
}  // namespace gpufilter::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "cpu/dispatch.h"

namespace gpufilter::cpu {

void by_lanes(const KernelJob& job, const Worker& worker) {
  GPUFILTER_BEST(run_lanes)(job, worker);
}

}  // namespace gpufilter::cpu
#endif
