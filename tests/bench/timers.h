// The ways in which the kernel benchmark times a plan. Each fills the results and returns seconds.
#pragma once

#include <functional>

#include "core/plan/plan.h"
#include "core/run/tiles.h"

namespace gpufilter::bench {

using Timer = std::function<double(const Plan& plan, const Tiles& tiles)>;

/// The median of `measure`'s results, after a run that warms up.
[[nodiscard]] double median_seconds(const std::function<double()>& measure);

/// All of the plan's kernels, with sources and results on the GPU.
double time_on_gpu(const Plan& plan, const Tiles& tiles);

/// The longest that the kernels of one piece took, as the back end cuts the work from cold.
double longest_piece_on_gpu(const Plan& plan, const Tiles& tiles);

/// One run, on a new stream, by which a profiler can tell the cases apart.
double once_on_gpu(const Plan& plan, const Tiles& tiles);

}  // namespace gpufilter::bench
