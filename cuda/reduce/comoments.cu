// Measure::comoments on the GPU.
#include "core/kernels/comoments.h"
#include "cuda/kernels.h"
#include "cuda/reduce/run_reduction.cuh"

namespace gpufilter::cuda {

void StreamKernels::comoments(const KernelJob& job, Arena& arena) {
  const Launcher launcher(stream_, arena);
  if (!job.pass->in_floats || unfinished_ == nullptr) {
    PivotedCoMoments<double>::for_job(job, nullptr, [&](const auto& reduction) {
      // These states are too large for the one kernel of small rectangles.
      const Arena::Scope scratch(arena);
      reduce_steps::apply(launcher, reduction, job, arena);
    });
  }
  if (!job.pass->in_floats) return;
  PivotedCoMoments<float>::for_job(job, unfinished_, [&](const auto& reduction) {
    const Arena::Scope scratch(arena);
    run_reduction(launcher, reduction, job, arena);
  });
}

}  // namespace gpufilter::cuda
