// Primitive::rays on the GPU.
#include "core/kernels/terrain/walk_rays.h"
#include "cuda/kernels.h"
#include "cuda/lane_launcher.cuh"

namespace gpufilter::cuda {

void StreamKernels::rays(const KernelJob& job, Arena& arena) {
  const LaneLauncher launcher(stream_, arena, ray_steps::kMostGpuLanes);
  ray_steps::walk(launcher, job, arena);
}

}  // namespace gpufilter::cuda
