// The Gaussian of a circle or annulus.
#pragma once

#include "core/run/execute.h"
#include "cuda/launcher.cuh"

namespace gpufilter::cuda {

void blur_round(const Launcher& launcher, const KernelJob& job, Arena& arena);

}  // namespace gpufilter::cuda
