// The usual way to store a result, without Sink's tests for each cell.
#pragma once

#include <array>

#include "core/run/execute.h"

namespace gpufilter::cuda {

/// Whether a result is just stored as a float, or NaN where its centre is missing.
inline bool stores_plainly(const KernelJob& job) {
  const Sink& sink = job.sink();
  return !job.pass->shared && sink.plain_float && sink.policy == NodataPolicy::ignore &&
         sink.validity.width == 0 && !job.source.codec.scaling.applies && job.own_centres;
}

/// For a job that `stores_plainly`: `value(i)` down from (x, y), where that lies within the job.
template <size_t Rows, class Value>
__device__ __forceinline__ void store_plainly(const Sink& sink, int x, int y,
                                              const std::array<float, Rows>& centres,
                                              const Value& value) {
  if (x >= sink.width) return;
  const Indexed cells(sink.row<float>(y) + x);
  const auto store = [&](int i) {
    const float own = value(i);
    cells[i * static_cast<int>(sink.pitch)] =
        isnan(own) || isnan(centres[i]) ? kMissing<float> : own;
  };
  const bool all = y >= 0 && y + static_cast<int>(Rows) <= sink.height;
#pragma unroll
  for (int i = 0; i < Rows && all; ++i) store(i);
#pragma unroll
  for (int i = 0; i < Rows && !all; ++i) {
    if (y + i >= 0 && y + i < sink.height) store(i);
  }
}

}  // namespace gpufilter::cuda
