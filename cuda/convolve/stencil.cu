// Primitive::stencil on the GPU. Where floats won't do, the kernels of core/kernels/stencil.h have
// a thread for each result, or for large windows a warp.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

#include "core/kernels/stencil.h"
#include "cuda/convolve/stencil.cuh"
#include "cuda/kernels.h"
#include "cuda/launcher.cuh"
#include "cuda/method.h"

namespace gpufilter::cuda {
namespace {

struct WarpTeam {
  static constexpr int kSize = kWarp;

  static __device__ int member() { return static_cast<int>(threadIdx.x) % kWarp; }

  /// Lanes combine in different orders, so all take the first one's total.
  template <class T, class Combine>
  static __device__ T total(const T& own, Combine combine) {
    namespace cg = cooperative_groups;
    const auto warp = cg::tiled_partition<kWarp>(cg::this_thread_block());
    return warp.shfl(cg::reduce(warp, own, combine), 0);
  }
};

template <class Team, class Kernel>
struct ByTeam {
  Kernel kernel;

  __device__ void operator()(int x, int y) const {
    kernel.template compute<Team>(x / Team::kSize, y);
  }
};

template <class Team, class Kernel>
void launch_teams(const Launcher& launcher, const Sink& sink, const Kernel& kernel) {
  launcher.each(sink.width * Team::kSize, sink.height, ByTeam<Team, Kernel>{kernel});
}

}  // namespace

void StreamKernels::stencil(const KernelJob& job, Arena& arena) {
  const Launcher launcher(stream_, arena);
  if (method_for(*job.pass) == Method::sweep) {
    const bool sums = job.pass->measure == Measure::sums;
    return sums ? sweep_sums(launcher, job, arena) : sweep_adaptive_mean(launcher, job, arena);
  }
  with_stencil(launcher, job, arena, [&](const auto& kernel) {
    if (method_for(*job.pass) == Method::stencil_by_warps) {
      return launch_teams<WarpTeam>(launcher, job.sink(), kernel);
    }
    launch_teams<stencil_steps::Alone>(launcher, job.sink(), kernel);
  });
}

}  // namespace gpufilter::cuda
