// Numbers the distinct values of a job's source, if they are few, as in a map of classes.
#pragma once

#include <cstdint>

#include "core/run/execute.h"
#include "cuda/launcher.cuh"
#include "cuda/rank/sliding_histogram.cuh"

namespace gpufilter::cuda {

/// A histogram of this many for each of a block's warps fits its shared memory.
inline constexpr int kMostClasses = 1024;

struct Classes {
  int count = 0;                   ///< 0 if there are too many. A class may have no cell
  const uint64_t* keys = nullptr;  ///< rising
  Matrix<Bin> bins;                ///< each cell's class, for the padded source
};

/// For cells of more than a byte it waits for the stream, to learn the count.
Classes find_classes(const Launcher& launcher, const KernelJob& job, Arena& arena);

}  // namespace gpufilter::cuda
