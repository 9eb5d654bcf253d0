// The five kernel families on a CUDA stream. Each is defined in kernels/.
#pragma once

#include <cuda_runtime_api.h>

#include "core/run/execute.h"

namespace gpufilter::cuda {

/// Enqueues work, and may return before it is done.
class StreamKernels : public Kernels {
 public:
  explicit StreamKernels(cudaStream_t stream) : stream_(stream) {}

  void reduce(const KernelJob& job, Arena& arena) override;
  void blur(const KernelJob& job, Arena& arena) override;
  void stencil(const KernelJob& job, Arena& arena) override;
  void rank(const KernelJob& job, Arena& arena) override;
  void frequency(const KernelJob& job, Arena& arena) override;

 private:
  cudaStream_t stream_;
};

/// Success if this build has code that the current device can run.
[[nodiscard]] cudaError_t probe_kernels();

}  // namespace gpufilter::cuda
