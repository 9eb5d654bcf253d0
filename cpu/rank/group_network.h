// Runs a SelectionNetwork on vectors, with a group of 4×4 windows in each lane.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "cpu/cells/patch.h"
#include "cpu/cells/span.h"
#include "cpu/rank/selection_network.h"

namespace gpufilter::cpu {

class GroupNetwork {
 public:
  /// A slot holds several vectors, which share the cost of decoding each exchange.
  static constexpr int kSlotBytes = 128;

  /// How many groups one run of the network serves.
  [[nodiscard]] static int lanes(const Pass& pass) { return kSlotBytes / pass.source_codec.bytes; }

  /// `largest` is the most results that one call of `fill` or `load` serves.
  GroupNetwork(const Pass& pass, Ranks ranks, Size largest, const Worker& worker);

  [[nodiscard]] double exchanges() const { return static_cast<double>(network_->exchanges.size()); }

  /// Stores the patch's results, for Ranks::of_full_windows. Those whose windows miss a cell are
  /// wrong, unless the nodata policy decides them.
  void fill(const Patch& patch) const;

  /// Loads a row of `count` groups into the lanes from `lane` on. `padded` starts at the corner of
  /// their halo, and covers the cells that matter. Missing cells get the lowest key.
  void load(const CellReader& source, const Rect& padded, int lane, int count) const;

  /// The same for one group, cell by cell. Calls `note(x, y, valid)` down each column.
  template <class Key, class Note>
  void load_lane(const CellReader& source, const Rect& padded, int lane, const Note& note) const;

  void run() const;

  /// The slot in which `run` leaves a rank of the window at `x`, `y` in each group.
  [[nodiscard]] const std::byte* output(int x, int y, int rank) const {
    const int first = (y * kGroupSide + x) * network_->rank_count - network_->first_rank;
    return scratch_.slots + ptrdiff_t{network_->results[first + rank]} * kSlotBytes;
  }

  /// All hold keys as wide as the source's cells.
  struct Scratch {
    Matrix<std::byte> rows;     ///< rows of the patch on their way in or out, one for each rank
    Matrix<std::byte> fourths;  ///< four rows for each of the padded patch: every fourth cell of it
    std::byte* slots = nullptr;
  };

 private:
  const Pass& pass_;
  std::shared_ptr<const SelectionNetwork> network_;
  Scratch scratch_;
};

template <class Key, class Note>
void GroupNetwork::load_lane(const CellReader& source, const Rect& padded, int lane,
                             const Note& note) const {
  constexpr int kLanes = kSlotBytes / sizeof(Key);
  const int pitch = pass_.window.width + kGroupSide - 1;
  Key* const keys = reinterpret_cast<Key*>(scratch_.slots) + lane;
  const Codec codec = source.codec;
  const auto put = [&](int x, int y, Key bits, bool valid) {
    keys[(y * pitch + x) * kLanes] = codec.key(bits) * valid;
    note(x, y, valid);
  };
  const auto [left, top, width] = row_of(padded, 0);
  const auto height = static_cast<int>(padded.height);
  if (source.mask == nullptr && source.covers(left, top, width, height)) {
    for (int y = 0; y < height; ++y) {
      const Key* const cells = source.row<Key>(top + y) + left;
      for (int x = 0; x < width; ++x) put(x, y, cells[x], codec.is_valid(cells[x]));
    }
    return;
  }
  // A copy, which the compiler knows that no store changes.
  CellReader reader = source;
  reader.codec.bytes = sizeof(Key);
  for (int x = 0; x < width; ++x) {
    for (int y = 0; y < height; ++y) {
      const auto cell = reader.at<uint64_t>(left + x, top + y);
      put(x, y, static_cast<Key>(cell.bits), cell.valid);
    }
  }
}

}  // namespace gpufilter::cpu
