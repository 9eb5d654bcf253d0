// What a kernel gets from the thread that runs it: scratch memory, and word to stop.
#pragma once

#include <cstddef>
#include <cstdint>
#include <stop_token>

#include "core/raster/matrix.h"
#include "core/run/arena.h"
#include "core/system/error.h"

namespace gpufilter::cpu {

/// Vector loops have no tails: they may read and write this many bytes past a scratch row's end.
inline constexpr size_t kOverhang = 512;

struct Worker {
  Arena& arena;
  const std::stop_token& stop;

  void check_stop() const {
    if (stop.stop_requested()) throw Cancelled();
  }

  template <class T>
  [[nodiscard]] T* row(int64_t width) const {
    return matrix<T>(width, 1).data;
  }

  /// Rows lie an odd number of cache lines apart, so that a column spreads over the cache's sets.
  template <class T>
  [[nodiscard]] Matrix<T> matrix(int64_t width, int64_t height) const {
    constexpr size_t kLine = 64;
    const size_t pitch = (divide_up(width * sizeof(T) + kOverhang, kLine) | 1U) * kLine / sizeof(T);
    return {arena.take<T>(pitch * height), static_cast<int>(width), static_cast<int>(height),
            static_cast<int>(pitch)};
  }
};

}  // namespace gpufilter::cpu
