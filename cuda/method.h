// Which kernel serves a pass, and how much work it is.
#pragma once

#include <cstdint>
#include <string_view>

#include "core/plan/pass.h"
#include "core/raster/geometry.h"

namespace gpufilter::cuda {

enum class Method : uint8_t {
  reduce_small_rectangle,
  reduce_rectangle,
  reduce_runs,
  blur,
  round_blur,
  sweep,
  stencil,
  stencil_by_warps,
  median_network,
  sorted_window,
  bit_planes,
  sorted_patches,  ///< pivots, and buckets where they give up
  histogram,
  histogram_or_walk,  ///< the walk is for sources with too many values for a histogram
  pairs,
  horn,
  power_sums,
  rays,
  visits,
  interpreter,
  interpreter_by_warps,
  pointwise
};

/// How many results of a row share the columns that `round_blur` sums.
inline constexpr int kRoundSpan = 512;

/// The most that `sorted_window` serves.
inline constexpr int kMostSortedCells = 81;

[[nodiscard]] Method method_for(const Pass& pass);
/// For a pass of Primitive::reduce, or for the validity of any.
[[nodiscard]] Method reduce_method(const Pass& pass);
[[nodiscard]] std::string_view name_of(Method method);

/// The side of the squares of results whose cells are sorted together.
[[nodiscard]] int patch_side(const Pass& pass);

/// As Accelerator::least_parallel_results, for one multiprocessor.
[[nodiscard]] int least_parallel_results(const Pass& pass);

/// About how many instructions the results take, over all threads, on the hardest data.
/// `double_cost` is how many times slower than floats the device does doubles.
[[nodiscard]] double instructions(const Pass& pass, Size results, double double_cost);

}  // namespace gpufilter::cuda
