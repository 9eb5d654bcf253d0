// States in shared memory, which a warp can read along either axis without bank conflicts.
#pragma once

#include <array>
#include <bit>
#include <type_traits>

#include "core/raster/geometry.h"

namespace gpufilter::cuda {

/// An access is at most 16 bytes wide, so each such slice of a larger state has a grid of its own.
template <class State, int Rows, int Columns>
class SharedMatrix {
 public:
  [[nodiscard]] __device__ State get(int row, int column) const {
    Slices slices;
#pragma unroll
    for (int i = 0; i < kSlices; ++i) slices[i] = grids_[i][row][column];
    return std::bit_cast<State>(slices);
  }

  __device__ void set(int row, int column, const State& state) {
    const auto slices = std::bit_cast<Slices>(state);
#pragma unroll
    for (int i = 0; i < kSlices; ++i) grids_[i][row][column] = slices[i];
  }

 private:
  using Wide = std::conditional_t<sizeof(State) % sizeof(ulonglong2) == 0, ulonglong2, uint2>;
  using Slice = std::conditional_t<(sizeof(State) > sizeof(ulonglong2)), Wide, State>;
  static constexpr int kSlices = divide_up(sizeof(State), sizeof(Slice));
  using Slices = std::array<Slice, kSlices>;

  Slice grids_[kSlices][Rows][Columns + 1];
};

}  // namespace gpufilter::cuda
