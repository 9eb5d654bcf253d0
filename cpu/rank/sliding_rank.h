// Percentiles and spreads of any window in any type, at a cost that grows with the window's rim.
//
// A patch's cells are sorted once, which gives each a rank of its own. A window is then a set of
// ranks, and its percentile lies a few of them from the previous window's.
#pragma once

#include <cstdint>

#include "cpu/cells/patch.h"
#include "cpu/rank/sorted_patch.h"
#include "cpu/rank/walk.h"

namespace gpufilter::cpu {

class SlidingRank {
 public:
  SlidingRank(const Pass& pass, Size largest, const Worker& worker);

  /// Stores the results in `rect`, which is part of the patch. Measure::spread needs its formula.
  void fill(const Patch& patch, const Rect& rect, const Formula& formula = {});

 private:
  const Pass& pass_;
  Worker worker_;
  Size most_sorted_;  ///< the most results that one sort serves
  SortedPatch sorted_;
  Walk walk_;
  int8_t* held_;
};

}  // namespace gpufilter::cpu
