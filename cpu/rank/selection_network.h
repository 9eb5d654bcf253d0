// A program of comparisons that finds given ranks in a group of neighbouring windows.
//
// The cells that all windows of the group hold are sorted once. The group is then halved again and
// again: each half merges in the cells that its own windows share, and forgets the values that are
// too low or too high to be chosen whatever comes next (Adams 2021; Sugy 2025). The networks are
// generated at run time, for any window and rank.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "core/plan/pass.h"

namespace gpufilter::cpu {

/// A group is a square of this many windows a side. A larger one saves few comparisons, and pushes
/// the network's values out of the cache.
inline constexpr int kGroupSide = 4;

/// Which ranks a network finds. Missing cells sort first, so they move a percentile to higher
/// ranks.
enum class Ranks : uint8_t {
  of_full_windows,  ///< the percentile's one or two
  of_any_windows,   ///< those and all above them
  of_one_window,    ///< the same, but only for the group's first window
};

struct SelectionNetwork {
  /// The program works on numbered slots. The first hold the padded group's cells, row by row.
  using Slot = uint16_t;

  /// Reads `a` and `b`, and then writes the lesser to `low` and the greater to `high`.
  struct Exchange {
    Slot a = 0;
    Slot b = 0;
    Slot low = 0;
    Slot high = 0;
  };

  std::vector<Exchange> exchanges;
  int first_rank = 0;
  int rank_count = 1;
  std::vector<Slot> results;  ///< rank by rank for each window, row by row
  int slot_count = 0;
};

/// The network for the pass's percentile. Generating one can take longer than filtering a piece,
/// so the process keeps the latest.
[[nodiscard]] std::shared_ptr<const SelectionNetwork> selection_network(const Pass& pass,
                                                                        Ranks ranks);

}  // namespace gpufilter::cpu
