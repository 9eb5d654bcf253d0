// Medians and percentiles of windows that may miss cells, by the cheaper of the two methods that
// allow for that.
#pragma once

#include <optional>
#include <vector>

#include "cpu/cells/patch.h"
#include "cpu/rank/counted_rank.h"
#include "cpu/rank/rank_costs.h"
#include "cpu/rank/sliding_rank.h"

namespace gpufilter::cpu {

class FallbackRank {
 public:
  FallbackRank(const KernelJob& job, Size largest, const Worker& worker);

  struct Work {
    std::vector<Rect> rects;
    bool slides = false;
    double nanoseconds = 0;
  };

  /// The cheaper way to the results in these parts of a patch, which may cover others too.
  [[nodiscard]] Work choose(std::vector<Rect> rects) const;

  /// The results are stored by the next `flush` at the latest.
  void add(const Patch& patch, const Work& work);
  void flush();

 private:
  [[nodiscard]] Work by_sliding(const std::vector<Rect>& rects) const;

  RankCosts costs_;
  SlidingRank sliding_;
  std::optional<CountedRank> counted_;
};

}  // namespace gpufilter::cpu
