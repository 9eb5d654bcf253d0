// Weighted kernels, bilateral and frost on the GPU: a thread for each result, or for large windows
// a warp.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

#include "core/kernels/stencil.h"
#include "cuda/kernels.h"
#include "cuda/launcher.cuh"
#include "cuda/method.h"

namespace gpufilter::cuda {
namespace {

using stencil_steps::Stencil;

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

struct ByWarp {
  Stencil stencil;

  __device__ void operator()(int x, int y) const { stencil.compute<WarpTeam>(x / kWarp, y); }
};

}  // namespace

void StreamKernels::stencil(const KernelJob& job, Arena& arena) {
  const Launcher launcher(stream_, arena);
  const Stencil stencil = prepare_stencil(launcher, job, arena);
  if (method_for(*job.pass) == Method::stencil_by_warps) {
    return launcher.each(job.sink.width * kWarp, job.sink.height, ByWarp{stencil});
  }
  launcher.each(job.sink.width, job.sink.height, stencil);
}

}  // namespace gpufilter::cuda
