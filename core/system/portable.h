// Marks for code that both the host compiler and nvcc build.
#pragma once

#include <array>
#include <type_traits>
#include <utility>

// GPUFILTER_KERNEL is for templates whose arguments, under nvcc, exist only on the device.
// GPUFILTER_RARE keeps long, seldom-run code out of each kernel that may need it.
#ifdef __CUDACC__
#define GPUFILTER_HD __host__ __device__ __forceinline__
#define GPUFILTER_KERNEL __device__ __forceinline__
#define GPUFILTER_RARE __host__ __device__ __noinline__
#else
#define GPUFILTER_HD inline __attribute__((always_inline))
#define GPUFILTER_KERNEL GPUFILTER_HD
#define GPUFILTER_RARE __attribute__((noinline))
#endif

// Arrays stay in registers only if every index is a constant, so their loops must unroll.
#if defined(__CUDA_ARCH__) || defined(__clang__)
#define GPUFILTER_UNROLL _Pragma("unroll")
#define GPUFILTER_NO_UNROLL _Pragma("unroll 1")
#elif defined(__CUDACC__)
#define GPUFILTER_UNROLL
#define GPUFILTER_NO_UNROLL
#else
#define GPUFILTER_UNROLL _Pragma("GCC unroll 128")
#define GPUFILTER_NO_UNROLL _Pragma("GCC unroll 1")
#endif

namespace gpufilter {

template <class Visit, int... Index>
GPUFILTER_HD void unrolled(const Visit& visit, std::integer_sequence<int, Index...> /*all*/) {
  (visit(std::integral_constant<int, Index>{}), ...);
}

/// Calls `visit` with each index below `Count`, as a constant.
template <int Count, class Visit>
GPUFILTER_HD void unrolled(const Visit& visit) {
  unrolled(visit, std::make_integer_sequence<int, Count>{});
}

/// `element(i)` for each index.
template <class T, int Size, class Element>
GPUFILTER_HD std::array<T, Size> array_of(const Element& element) {
  std::array<T, Size> all{};
  unrolled<Size>([&](auto i) { all[i] = element(i); });
  return all;
}

}  // namespace gpufilter
