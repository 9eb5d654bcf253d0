// Medians and percentiles of small windows that miss any number of cells.
//
// Missing cells sort first. A network finds every rank that the percentile could then have, and
// each window's count of valid cells picks among them. Groups of windows from anywhere in the
// piece wait in the network's lanes until those are full.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "cpu/cells/patch.h"
#include "cpu/cells/span.h"
#include "cpu/rank/group_network.h"

namespace gpufilter::cpu {

class CountedRank {
 public:
  CountedRank(const KernelJob& job, const Worker& worker);

  [[nodiscard]] double exchanges() const { return network_.exchanges(); }

  /// Stores the results in `rect`, which is part of the patch, by the next `flush` at the latest.
  void add(const Patch& patch, const Rect& rect);
  void flush();

 private:
  /// A row of groups, in neighbouring lanes.
  struct Waiting {
    Rect rect;
    int lane = 0;
  };

  /// The network's outputs between which a percentile lies.
  struct Choice {
    const std::byte* low = nullptr;
    const std::byte* high = nullptr;
  };

  void add_groups(const CellReader& source, const Rect& rect);
  void sum_columns(const CellReader& source, const Rect& padded);
  void count_valid(int width);

  void list_choices();
  template <class Key>
  void store_each(const Rect& rect, int lane) const;
  template <class Key>
  void store_medians(Span span, int group_row, int lane) const;

  const Pass& pass_;
  const Sink& sink_;
  int lanes_;
  GroupNetwork network_;
  uint8_t* valid_;                ///< one row of the groups that are being added, with their halo
  Matrix<uint16_t> valid_above_;  ///< for each cell of them, how many above it are valid
  Matrix<uint16_t> counts_;       ///< of each window's valid cells, with the lanes side by side
  int used_lanes_ = 0;
  std::vector<Waiting> waiting_;
  std::vector<Choice> choices_;   ///< for each count of valid cells, and each window of a group
  std::vector<double> percents_;  ///< for each count
};

}  // namespace gpufilter::cpu
