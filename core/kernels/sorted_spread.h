// Measure::spread of a small window, in floats: a network sorts all its cells. See lanes.h for a
// Machine.
#pragma once

#include <array>
#include <cmath>
#include <limits>

#include "core/kernels/lanes.h"
#include "core/kernels/median_network.h"
#include "core/kernels/spread.h"
#include "core/run/execute.h"

namespace gpufilter::spread_steps {

/// An Order of stored values.
struct FloatOrder {
  using Real = float;
  using Value = float;

  static GPUFILTER_HD float gap(const Codec& /*codec*/, float lower, float higher) {
    return lower == higher ? 0 : higher - lower;
  }
  static GPUFILTER_HD float centre(const CellReader& source, int x, int y) {
    return source.raw_inside<float>(x, y);
  }
  static GPUFILTER_HD uint64_t key(const Codec& codec, float value) {
    return codec.key(codec.nearest(value));
  }
};

template <int Most>
struct SortWindows {
  static constexpr int kGpuLanes = 1;

  Matrix<float> values;
  Output output;
  std::array<int, Most> offsets{};  ///< of the window's cells from its corner
  int cells = 0;

  template <class Lanes>
  GPUFILTER_HD void operator()(const Lanes& lanes) const {
    const Indexed corner(&values(lanes.x, lanes.y));
    LaneArrays<Lanes, float, Most> rising;
    std::array<int, Lanes::kCount> counts{};
    // The missing go last.
    unrolled<Most>([&](int i) {
      const float* const row = &corner[offsets[i]];
      const bool held = i < cells;
      for_lanes<Lanes>([&](int lane, int column) {
        const bool counts_too = held & !std::isnan(row[column]);
        counts[lane] += counts_too ? 1 : 0;
        rising.elements[i][lane] =
            counts_too ? row[column] : std::numeric_limits<float>::infinity();
      });
    });
    for_lanes<Lanes>([&](int lane, int /*column*/) {
      rising.set(lane, Networks<OneValue<float>>::sort(rising.get(lane)));
    });

    const Sink& sink = output.sink;
    for (int lane = 0; lane < Lanes::kCount; ++lane) {
      const int x = lanes.x + lane * Lanes::kStride;
      const int n = counts[lane];
      if (x >= sink.width || sink.policy_decides(x, lanes.y)) continue;
      const auto value_at = [&](int /*finder*/, int rank) { return rising.elements[rank][lane]; };
      n == 0
          ? sink.store_invalid(x, lanes.y)
          : find_spread<FloatOrder>(sink.centre.codec, n, -1, value_at).store(output, x, lanes.y);
    }
  }
};

/// By the first of the networks, which rise in size, that holds the window.
template <int Most, int... Larger, class Machine>
void sort_windows(Machine& machine, const KernelJob& job, Arena& arena) {
  const Pass& pass = *job.pass;
  if constexpr (sizeof...(Larger) > 0) {
    if (pass.cells > Most) return sort_windows<Larger...>(machine, job, arena);
  }
  SortWindows<Most> kernel{machine.template padded<float>(job.source, job, arena),
                           job.outputs.front()};
  for (const Run& run : pass.runs) {
    for (int dy = run.dy; dy < run.dy + run.length; ++dy) {
      kernel.offsets.at(kernel.cells++) =
          (dy + pass.window.radius_y()) * kernel.values.pitch + run.dx + pass.window.radius_x();
    }
  }
  machine.lanes(job.sink().width, job.sink().height, kernel);
}

}  // namespace gpufilter::spread_steps
