// Kernels that compute several results of one row side by side. On the CPU the loops over those
// vectorise, and on a GPU one thread has them all and shares its other work among them.
//
// Beside what reduce.h lists, the Machine for these has:
//   matrix<T>(w, h, arena)            scratch, with room for lanes that overhang its rows
//   padded<Real>(source, job, arena)  the stored values under the job's windows, NaN if missing
//   lanes(w, h, kernel)               calls kernel(lanes) until they have covered the grid
//
// A Lanes has `kCount` of them, `kStride` columns apart from `x` in row `y`. Its `store(sink,
// values)` stores those within the sink, as the nodata policy allows. A kernel names the count that
// suits a GPU as `kGpuLanes`.
#pragma once

#include <array>
#include <cstddef>

#include "core/system/portable.h"

namespace gpufilter {

/// Calls `visit(lane, column)`, where `column` counts from the first lane's. The calls must not
/// depend on one another.
template <class Lanes, class Visit>
GPUFILTER_HD void for_lanes(const Visit& visit) {
#if defined(__CUDA_ARCH__)
#pragma unroll
#elif !defined(__CUDACC__) && !defined(__clang__)
#pragma GCC ivdep
#endif
  for (int lane = 0; lane < Lanes::kCount; ++lane) visit(lane, lane * Lanes::kStride);
}

/// `element(i)` for each index.
template <class Real, int Size, class Element>
GPUFILTER_HD std::array<Real, Size> array_of(const Element& element) {
  std::array<Real, Size> all{};
  unrolled<Size>([&](auto i) { all[i] = element(i); });
  return all;
}

/// An array for each lane, held element by element so that vectors can load them.
template <class Lanes, class Real, int Size>
struct LaneArrays {
  alignas(Lanes::kAlignment) std::array<std::array<Real, Lanes::kCount>, Size> elements;

  [[nodiscard]] GPUFILTER_HD std::array<Real, Size> get(int lane) const {
    return array_of<Real, Size>([&](int i) { return elements[i][lane]; });
  }
  GPUFILTER_HD void set(int lane, const std::array<Real, Size>& own) {
    unrolled<Size>([&](auto i) { elements[i][lane] = own[i]; });
  }
};

/// Stores `value(lane)` for each lane.
template <class Real, class Lanes, class Sink, class Value>
GPUFILTER_HD void store_lanes(const Lanes& lanes, const Sink& sink, const Value& value) {
  alignas(Lanes::kAlignment) std::array<Real, Lanes::kCount> values;
  for_lanes<Lanes>([&](int lane, int /*column*/) { values[lane] = value(lane); });
  lanes.store(sink, values);
}

}  // namespace gpufilter
