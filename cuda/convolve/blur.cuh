// What the two methods of the blur family share.
#pragma once

#include "core/run/execute.h"
#include "cuda/launcher.cuh"

namespace gpufilter::cuda {

/// Missing cells are handled by convolving the cells' weights (1 or 0) beside their values.
template <class Real>
struct alignas(2 * sizeof(Real)) Weighted {
  Real sum;
  Real weight;

  /// Of one cell, which is NaN if it is missing.
  static __device__ Weighted of(Real value) {
    return isnan(value) ? Weighted{0, 0} : Weighted{value, 1};
  }
};

void blur_round(const Launcher& launcher, const KernelJob& job, Arena& arena);

}  // namespace gpufilter::cuda
