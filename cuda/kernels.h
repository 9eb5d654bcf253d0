// The primitives on a CUDA stream.
#pragma once

#include <cuda_runtime_api.h>

#include "core/run/execute.h"

namespace gpufilter::cuda {

/// Enqueues work, and may return before it is done.
class StreamKernels : public Kernels {
 public:
  /// Kernels set `*unfinished` if they meet values beyond the range of floats. The plan must then
  /// be run again after `use_doubles_too`, which is also how it takes the most scratch.
  StreamKernels(cudaStream_t stream, int* unfinished) : stream_(stream), unfinished_(unfinished) {}

  void use_doubles_too() { unfinished_ = nullptr; }

  void run(const KernelJob& job, Arena& arena) override;
  void find_validity(const KernelJob& job, Arena& arena) override;

 private:
  // Each is defined in the .cu file of its name.
  void reduce(const KernelJob& job, Arena& arena);
  void reduce_planes(const KernelJob& job, Arena& arena);
  void blur(const KernelJob& job, Arena& arena);
  void stencil(const KernelJob& job, Arena& arena);
  void rank(const KernelJob& job, Arena& arena);
  void sorted_spread(const KernelJob& job, Arena& arena);
  void frequency(const KernelJob& job, Arena& arena);
  void pairs(const KernelJob& job, Arena& arena);
  void fit(const KernelJob& job, Arena& arena);
  void rays(const KernelJob& job, Arena& arena);
  void visit(const KernelJob& job, Arena& arena);
  void program(const KernelJob& job, Arena& arena);
  void convert(const KernelJob& job, Arena& arena);

  cudaStream_t stream_;
  int* unfinished_;
};

/// Success if this build has code that the current device can run.
[[nodiscard]] cudaError_t probe_kernels();

}  // namespace gpufilter::cuda
