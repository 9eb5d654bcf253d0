// Measure::comoments on the GPU.
#include "core/kernels/comoments.h"
#include "cuda/kernels.h"
#include "cuda/reduce/run_reduction.cuh"

namespace gpufilter::cuda {

void StreamKernels::comoments(const KernelJob& job, Arena& arena) {
  const Launcher launcher(stream_, arena);
  const CellReader& second = job.beside.at(0);
  if (!job.pass->in_floats || unfinished_ == nullptr) {
    // These states are too large for the one kernel of small rectangles.
    const Arena::Scope scratch(arena);
    reduce_steps::apply(launcher, PivotedCoMoments<double>{second}, job, arena);
  }
  if (job.pass->in_floats) {
    run_reduction(launcher, PivotedCoMoments<float>{second, unfinished_}, job, arena);
  }
}

}  // namespace gpufilter::cuda
