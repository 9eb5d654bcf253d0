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

}  // namespace gpufilter
