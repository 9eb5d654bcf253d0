// Primitive::visit on the GPU.
#include "core/kernels/visit.h"
#include "cuda/kernels.h"
#include "cuda/lane_launcher.cuh"

namespace gpufilter::cuda {

void StreamKernels::visit(const KernelJob& job, Arena& arena) {
  const LaneLauncher launcher(stream_, arena, visit_steps::kMostGpuLanes);
  visit_steps::visit(launcher, job, arena);
}

}  // namespace gpufilter::cuda
