// Any percentile of a small window of any shape.
#pragma once

#include "core/run/execute.h"
#include "cuda/launcher.cuh"
#include "cuda/rank/percentile.cuh"

namespace gpufilter::cuda {

void rank_by_bit_planes(const Launcher& launcher, const KernelJob& job,
                        const Percentile& percentile);

}  // namespace gpufilter::cuda
