// Copies the stored values under a job's windows, with the edge policy applied and NaN for the
// missing.
#pragma once

#include <array>

#include "core/run/execute.h"
#include "cuda/cells/read_cells.cuh"
#include "cuda/launcher.cuh"

namespace gpufilter::cuda {

/// From (left, top) on, a few rows to a thread.
template <class Real>
struct PadValues {
  static constexpr int kRows = 8;

  CellReader source;
  Matrix<Real> values;
  int left;
  int top;

  __device__ void operator()(int x, int group) const {
    const int y = group * kRows;
    std::array<Real, kRows> column;
    if constexpr (sizeof(Real) == sizeof(float)) {
      column = read_column<kRows>(source, left + x, top + y, 1);
    } else {
      column =
          read_values<Real, kRows>(source, left + x, top + y, [](int i) { return int2{0, i}; });
    }
#pragma unroll
    for (int i = 0; i < kRows; ++i) {
      if (y + i < values.height) values(x, y + i) = column[i];
    }
  }
};

/// Fills `values` with the cells from the corner of `rect` on.
template <class Real>
void copy_values(const Launcher& launcher, const CellReader& source, const Rect& rect,
                 const Matrix<Real>& values) {
  launcher.each(
      values.width, divide_up(values.height, PadValues<Real>::kRows),
      PadValues<Real>{source, values, static_cast<int>(rect.x), static_cast<int>(rect.y)});
}

/// Each row goes on for `overhang` more cells, beyond the matrix's width.
template <class Real>
Matrix<Real> pad_values(const Launcher& launcher, const CellReader& source, const KernelJob& job,
                        Arena& arena, int overhang = 0) {
  const Rect rect = job.pass->padded(whole(job.rect.size()));
  auto values = arena.matrix<Real>(rect.width + overhang, rect.height);
  copy_values(launcher, source, rect, values);
  values.width -= overhang;
  return values;
}

}  // namespace gpufilter::cuda
