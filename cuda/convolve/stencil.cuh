// The kernels of Primitive::stencil that work in floats.
#pragma once

#include "core/run/execute.h"
#include "cuda/launcher.cuh"

namespace gpufilter::cuda {

/// Whether a result is just stored as a float, or NaN where its centre is missing.
inline bool stores_plainly(const KernelJob& job) {
  const Sink& sink = job.sink();
  return job.outputs.size() == 1 && sink.plain_float && sink.policy == NodataPolicy::ignore &&
         sink.validity.width == 0 && !job.source.codec.scaling.applies &&
         sink.centre.cells == job.source.cells;
}

/// For a job that `stores_plainly`.
__device__ __forceinline__ float plain_result(float value, float centre) {
  return isnan(value) || isnan(centre) ? kMissing<float> : value;
}

void sweep_adaptive_mean(const Launcher& launcher, const KernelJob& job, Arena& arena);
void sweep_sums(const Launcher& launcher, const KernelJob& job, Arena& arena);
/// For a job that `finishes_in_floats`, of a window up to this side.
inline constexpr int kMostShuffledSide = 5;
void shuffle_sums(const Launcher& launcher, const KernelJob& job);

}  // namespace gpufilter::cuda
