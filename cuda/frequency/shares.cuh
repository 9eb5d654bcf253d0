// Measure::shares, for sources whose values can be numbered.
#pragma once

#include "core/kernels/shares.h"
#include "cuda/launcher.cuh"

namespace gpufilter::cuda {

/// False if the source has too many values, or if it may have and this is a measurement.
bool slide_shares(const Launcher& launcher, const KernelJob& job, const ShareTable& table,
                  Arena& arena);

}  // namespace gpufilter::cuda
