// Medians and percentiles of middling windows, by a SelectionNetwork with a tile in each lane.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

#include "cpu/cells/patch.h"
#include "cpu/rank/selection_network.h"

namespace gpufilter::cpu {

class TiledRank {
 public:
  /// A slot holds several vectors, which share the cost of decoding each exchange.
  static constexpr int kSlotBytes = 128;

  /// Whether the pass's window is small enough that this may be quicker than sliding.
  [[nodiscard]] static bool suits(const Pass& pass);

  [[nodiscard]] static Size wanted_size(const Pass& pass);

  /// How many columns one run of the network serves.
  [[nodiscard]] static int64_t run_width(const Pass& pass) {
    return SelectionNetwork::kTileSide * kSlotBytes / pass.source_codec.bytes;
  }

  TiledRank(const Pass& pass, Ranks ranks, Size largest, const Worker& worker);

  /// The network's time on a patch, as a share of sliding's.
  [[nodiscard]] double cost(Size patch) const;

  /// Stores the patch's results, for Ranks::of_full_windows. Those whose windows miss a cell are
  /// wrong, unless the nodata policy decides them.
  void fill(const Patch& patch) const;

  /// Runs the network on each part of `rect` in turn, and calls `visit` with that part.
  using Visit = std::function<void(const Rect&)>;
  void select(const CellReader& source, const Rect& rect, const Visit& visit) const;

  /// Where a visit finds the keys of a rank, for the window at `x`, `y` in each of the part's
  /// tiles, from left to right. Missing cells have the lowest ranks.
  [[nodiscard]] const std::byte* keys_of(int x, int y, int rank) const;

  /// The planes hold keys of the source's width.
  struct Scratch {
    Matrix<std::byte> rows;    ///< rows of the patch on their way in or out, one for each rank
    Matrix<std::byte> phases;  ///< each row of the padded patch, dealt out into four
    std::byte* slots = nullptr;
  };

 private:
  const Pass& pass_;
  std::shared_ptr<const SelectionNetwork> network_;
  Scratch scratch_;
};

}  // namespace gpufilter::cpu
