// A typed two-dimensional view of memory, as kernels use it.
#pragma once

#include <cstdint>

#include "core/system/portable.h"

namespace gpufilter {

template <class T>
struct Matrix {
  T* data = nullptr;
  int width = 0;
  int height = 0;
  int pitch = 0;

  [[nodiscard]] GPUFILTER_HD T* row(int y) const { return data + static_cast<int64_t>(y) * pitch; }
  GPUFILTER_HD T& operator()(int x, int y) const { return row(y)[x]; }
};

/// Cells of a GPU's global memory, or of the CPU's. From a plain pointer nvcc spends four
/// instructions on each address, and from this at most two.
template <class T>
class Indexed {
 public:
  GPUFILTER_HD explicit Indexed(T* first) : first_(first) {}

  GPUFILTER_HD T& operator[](int index) const {
    T* cell = first_ + index;
#ifdef __CUDA_ARCH__
    asm("mad.wide.s32 %0, %1, %2, %3;" : "=l"(cell) : "r"(index), "n"(sizeof(T)), "l"(first_));
    __builtin_assume(__isGlobal(cell));
#endif
    return *cell;
  }

 private:
  T* first_;
};

}  // namespace gpufilter
