// Measure::spread of a small window, in floats.
#pragma once

#include "core/run/execute.h"
#include "cuda/launcher.cuh"

namespace gpufilter::cuda {

/// For up to kMostSortedCells.
void spread_by_network(const Launcher& launcher, const KernelJob& job, Arena& arena);

}  // namespace gpufilter::cuda
