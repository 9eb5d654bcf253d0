// Kernels that compute several results of one row side by side. On the CPU the loops over those
// vectorise, and on a GPU one thread has them all and shares its other work among them.
//
// Beside what reduce.h lists, the Machine for these has:
//   kQuickDoubles                     whether doubles cost little more than floats
//   matrix<T>(w, h, arena)            scratch, with room for lanes that overhang its rows
//   padded<Real>(source, job, arena)  the stored values under the job's windows, NaN if missing
//   lanes(w, h, kernel)               calls kernel(lanes) until they have covered the grid
//
// A Lanes has `kCount` of them, `kStride` columns apart from `x` in row `y`. Its `store(sink,
// values)` stores those within the sink, as the nodata policy allows, and its `load(reader,
// width, values)` gives the stored values of those left of `width`. A kernel names the count that
// suits a GPU as `kGpuLanes`.
#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <type_traits>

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

/// `of_lane(lane, column)` for each lane.
template <class Lanes, class Real, int Size, class OfLane>
GPUFILTER_HD LaneArrays<Lanes, Real, Size> lane_arrays(const OfLane& of_lane) {
  LaneArrays<Lanes, Real, Size> all;
  for_lanes<Lanes>([&](int lane, int column) { all.set(lane, of_lane(lane, column)); });
  return all;
}

/// Where a short cut has left NaN in a lane's first element, takes that lane from `general()`. So
/// which way a result is computed depends on its own window alone.
template <class Lanes, class Real, int Size, class General>
GPUFILTER_HD void mend(LaneArrays<Lanes, Real, Size>& found, const General& general) {
  int missing = 0;
  for_lanes<Lanes>([&](int lane, int) { missing |= std::isnan(found.elements[0][lane]) ? 1 : 0; });
  if (missing == 0) return;
  const LaneArrays<Lanes, Real, Size> mended = general();
  found = lane_arrays<Lanes, Real, Size>([&](int lane, int /*column*/) {
    const auto quick = found.get(lane);
    const auto slow = mended.get(lane);
    return array_of<Real, Size>([&](int i) { return std::isnan(quick[0]) ? slow[i] : quick[i]; });
  });
}

/// `total += term`, unless `skip`. A GPU predicates the addition. On the CPU a test would become a
/// branch around the loads of `term`, and the loop would stay scalar.
template <class Real>
GPUFILTER_HD void add_unless(bool skip, Real& total, Real term) {
#ifdef __CUDA_ARCH__
  if (!skip) total += term;
#else
  using Bits = std::conditional_t<sizeof(Real) == sizeof(float), uint32_t, uint64_t>;
  total += std::bit_cast<Real>(std::bit_cast<Bits>(term) & (static_cast<Bits>(skip) - 1));
#endif
}

/// Stores `value(lane)` for each lane.
template <class Real, class Lanes, class Sink, class Value>
GPUFILTER_HD void store_lanes(const Lanes& lanes, const Sink& sink, const Value& value) {
  alignas(Lanes::kAlignment) std::array<Real, Lanes::kCount> values;
  for_lanes<Lanes>([&](int lane, int /*column*/) { values[lane] = value(lane); });
  lanes.store(sink, values);
}

}  // namespace gpufilter
