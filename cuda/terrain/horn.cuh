// Horn's gradient in floats.
#pragma once

#include "core/run/execute.h"
#include "cuda/launcher.cuh"

namespace gpufilter::cuda {

/// For a pass that `is_horn`, and is `in_floats`.
void horn_in_floats(const Launcher& launcher, const KernelJob& job, Arena& arena);

}  // namespace gpufilter::cuda
