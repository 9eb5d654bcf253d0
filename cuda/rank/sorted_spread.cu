// Measure::spread of a small window on the GPU.
#include "core/kernels/sorted_spread.h"
#include "cuda/kernels.h"
#include "cuda/lane_launcher.cuh"
#include "cuda/method.h"

namespace gpufilter::cuda {

void StreamKernels::sorted_spread(const KernelJob& job, Arena& arena) {
  const LaneLauncher launcher(stream_, arena, 1);
  spread_steps::sort_windows<9, 25, 49, kMostSortedCells>(launcher, job, arena);
}

}  // namespace gpufilter::cuda
