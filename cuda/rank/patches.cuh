// Cuts a job into squares of results, and sorts the cells that each square's windows cover.
#pragma once

#include <cstdint>
#include <vector>

#include "core/run/execute.h"
#include "cuda/launcher.cuh"

namespace gpufilter::cuda {

/// A cell's place in its patch: the row in the high half, the column in the low.
using Place = uint32_t;
/// The place of a missing cell, which no window holds.
inline constexpr Place kNowhere = 0xffffffff;
/// A Place with a byte for each half, for patches of fewer than 256 cells a side.
using ShortPlace = uint16_t;
/// A patch's order is counted in granules of this many cells.
inline constexpr int kGranule = 16;

struct Patches {
  int side = 0;    ///< of a square of results
  int across = 0;  ///< squares in a row of the job
  int count = 0;
  int width = 0;  ///< of a patch: the square and its halo
  int height = 0;
  const Place* places = nullptr;  ///< patch after patch, each in the order of its keys
  const void* keys = nullptr;
  int key_bytes = 0;  ///< 2, 4 or 8

  int window_width = 0;
  int window_height = 0;
  const uint8_t* footprint = nullptr;  ///< the window's cells; null for a rectangle

  /// Missing cells fill up the last pair of granules.
  [[nodiscard]] GPUFILTER_HD int cells() const { return round_up(width * height, 2 * kGranule); }
  [[nodiscard]] GPUFILTER_HD int64_t start(int patch) const { return int64_t{patch} * cells(); }
  [[nodiscard]] GPUFILTER_HD int left(int patch) const { return patch % across * side; }
  [[nodiscard]] GPUFILTER_HD int top(int patch) const { return patch / across * side; }

  [[nodiscard]] GPUFILTER_HD uint64_t key(int64_t index) const {
    if (key_bytes == 2) return static_cast<const uint16_t*>(keys)[index];
    return key_bytes == 8 ? static_cast<const uint64_t*>(keys)[index]
                          : static_cast<const uint32_t*>(keys)[index];
  }

  /// Whether the window of the result at (x, y) of the square holds the place.
  [[nodiscard]] GPUFILTER_HD bool holds(int x, int y, Place place) const {
    const unsigned column = (place & 0xffffU) - x;
    const unsigned row = (place >> 16U) - y;
    return column < static_cast<unsigned>(window_width) &&
           row < static_cast<unsigned>(window_height) &&
           (footprint == nullptr || footprint[row * window_width + column] != 0);
  }
};

/// 1 for each of the window's cells, row by row.
std::vector<uint8_t> footprint_of(const Pass& pass);

Patches sort_patches(const Launcher& launcher, const KernelJob& job, Arena& arena);

}  // namespace gpufilter::cuda
