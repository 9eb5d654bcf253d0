// The reductions of several planes on the GPU.
#include "core/kernels/comoments.h"
#include "core/kernels/lines.h"
#include "cuda/kernels.h"
#include "cuda/reduce/run_reduction.cuh"

namespace gpufilter::cuda {
namespace {

template <template <class> class Reduction>
void reduce_with(const Launcher& launcher, const KernelJob& job, int* unfinished, Arena& arena) {
  if (!job.pass->in_floats || unfinished == nullptr) {
    Reduction<double>::for_job(job, nullptr, [&](const auto& reduction) {
      // These states are too large for the one kernel of small rectangles.
      const Arena::Scope scratch(arena);
      reduce_steps::apply(launcher, reduction, job, arena);
    });
  }
  if (!job.pass->in_floats) return;
  Reduction<float>::for_job(job, unfinished, [&](const auto& reduction) {
    const Arena::Scope scratch(arena);
    run_reduction(launcher, reduction, job, arena);
  });
}

}  // namespace

void StreamKernels::reduce_planes(const KernelJob& job, Arena& arena) {
  const Launcher launcher(stream_, arena);
  job.pass->measure == Measure::lines
      ? reduce_with<PivotedLines>(launcher, job, unfinished_, arena)
      : reduce_with<PivotedCoMoments>(launcher, job, unfinished_, arena);
}

}  // namespace gpufilter::cuda
