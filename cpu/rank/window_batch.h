// The medians of scattered small squares, with or without missing cells.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "cpu/cells/patch.h"
#include "cpu/rank/median_network.h"

namespace gpufilter::cpu {

/// Gathers windows from anywhere in a patch, one to a vector lane, and sorts them together.
class WindowBatch {
 public:
  static constexpr int kLanes = 64;
  using Lanes = std::array<uint32_t, kLanes>;

  struct Exchange {
    int low = 0;
    int high = 0;
  };

  explicit WindowBatch(int side);

  /// The result is stored by the next `finish` at the latest.
  void add(const Patch& patch, int x, int y);
  /// For a row or a column of windows, none of which crosses the raster's edge along that axis.
  void add_line(const Patch& patch, const Rect& line);
  void finish(const Patch& patch);

 private:
  static constexpr int kMostCells = kLargestNetworkSide * kLargestNetworkSide;

  template <class Storage, class Count>
  void gather(const CellReader& source, int left, int top, Count count, int64_t step);
  template <class Count>
  void take(const Patch& patch, int x, int y, Count count, bool down);

  int side_;
  std::vector<Exchange> network_;
  int used_ = 0;
  std::array<int, kLanes> x_{};
  std::array<int, kLanes> y_{};
  alignas(kNetworkBytes) std::array<Lanes, kMostCells> cells_{};
  alignas(kNetworkBytes) std::array<Lanes, kMostCells> present_{};  ///< not outside or masked
};

}  // namespace gpufilter::cpu
