// Asks whether the device can run this build's code. It has a file to itself because CUDA loads a
// file's kernels together, and this one is loaded at every start.
#include <cuda_runtime.h>

#include "cuda/kernels.h"

namespace gpufilter::cuda {
namespace {

__global__ void empty_kernel() {}

}  // namespace

cudaError_t probe_kernels() {
  cudaFuncAttributes attributes{};
  return cudaFuncGetAttributes(&attributes, empty_kernel);
}

}  // namespace gpufilter::cuda
