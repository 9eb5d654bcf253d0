// What differs between the GPUs from Pascal on. It is all settled as a GPU's code is compiled, so
// the host launches the same grids on each. No kernel asks for more than 48 KB of shared memory,
// which is all that Pascal gives a block.
#pragma once

#include <cuda_runtime.h>

#include <array>
#include <cstdint>

// Marks a kernel's argument that is read where it lies. Otherwise, and always on Pascal, passing it
// to a function that isn't inlined copies it to each thread's local memory.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 700
#define GPUFILTER_IN_PLACE const
#else
#define GPUFILTER_IN_PLACE const __grid_constant__
#endif

namespace gpufilter::cuda {

/// Ten times the compute capability. Host code must not depend on it.
#ifdef __CUDA_ARCH__
inline constexpr int kChip = __CUDA_ARCH__ / 10;
#else
inline constexpr int kChip = 90;
#endif

/// Earlier chips take five instructions for the minimum of two pairs of 16 bits.
inline constexpr bool kComparesPairs = kChip >= 90;

/// The argument itself, or on Pascal one copy in shared memory for the whole block. It is for
/// kernels whose threads do too few results to pay for a copy each. Every thread must make the
/// call.
template <class T>
__device__ __forceinline__ const T& for_block(const T& argument) {
  if constexpr (kChip < 70) {
    constexpr unsigned kWords = sizeof(T) / sizeof(uint32_t);
    static_assert(sizeof(T) % sizeof(uint32_t) == 0);
    alignas(T) __shared__ std::array<uint32_t, kWords> copy;
    const unsigned threads = blockDim.x * blockDim.y;
    for (unsigned i = threadIdx.y * blockDim.x + threadIdx.x; i < kWords; i += threads) {
      copy[i] = reinterpret_cast<const uint32_t*>(&argument)[i];
    }
    __syncthreads();
    // The index is 0. Given a constant address, ptxas for later chips passes it to functions in a
    // register that the whole warp shares, and lets one branch spoil it for another.
    return reinterpret_cast<const T*>(&copy)[threadIdx.z];
  } else {
    return argument;  // NOLINT(bugprone-return-const-ref-from-parameter): it is the kernel's own
  }
}

/// `total` and the products of the bytes of `a` and `b`.
__device__ __forceinline__ uint32_t add_products(uint32_t a, uint32_t b, uint32_t total) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 610
#pragma unroll
  for (unsigned bit = 0; bit < 32; bit += 8) total += (a >> bit & 0xffU) * (b >> bit & 0xffU);
  return total;
#else
  return __dp4a(a, b, total);
#endif
}

}  // namespace gpufilter::cuda
