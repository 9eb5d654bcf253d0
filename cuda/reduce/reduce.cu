// Sums, moments and extremes on the GPU.
#include "cuda/kernels.h"
#include "cuda/reduce/float_reductions.cuh"
#include "cuda/reduce/run_reduction.cuh"

namespace gpufilter::cuda {

void StreamKernels::reduce(const KernelJob& job, Arena& arena) {
  const Pass& pass = *job.pass;
  if (method_for(pass) == Method::sweep) return stencil(job, arena);
  if (pass.reduces_planes()) return reduce_planes(job, arena);
  const Launcher launcher(stream_, arena);
  with_reduction(pass, [&]<class Reduction>(const Reduction& reduction) {
    constexpr bool kMoments = std::is_same_v<Reduction, PivotedMoments<double>>;
    const bool floats = pass.in_floats && (kMoments || std::is_same_v<Reduction, WideSum>);
    if (!floats || unfinished_ == nullptr) {
      const Arena::Scope scratch(arena);
      run_reduction(launcher, reduction, job, arena);
    }
    // Floats have the last word where they can, so a window's bits don't depend on its neighbours'.
    if (floats && kMoments) run_reduction(launcher, FloatMoments{unfinished_}, job, arena);
    if (floats && !kMoments) run_reduction(launcher, FloatSum{unfinished_}, job, arena);
  });
}

void StreamKernels::find_validity(const KernelJob& job, Arena& arena) {
  run_reduction(Launcher(stream_, arena), Validity{job.pass->nodata == NodataPolicy::propagate},
                job, arena);
}

}  // namespace gpufilter::cuda
