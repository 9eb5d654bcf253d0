// The kernels of Primitive::stencil that work in floats.
#pragma once

#include "core/run/execute.h"
#include "cuda/launcher.cuh"

namespace gpufilter::cuda {

void sweep_adaptive_mean(const Launcher& launcher, const KernelJob& job, Arena& arena);
void sweep_sums(const Launcher& launcher, const KernelJob& job, Arena& arena);
/// For a job that `finishes_in_floats`, of a window up to this side.
inline constexpr int kMostShuffledSide = 5;
void shuffle_sums(const Launcher& launcher, const KernelJob& job);

}  // namespace gpufilter::cuda
