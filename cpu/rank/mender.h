// Gives the medians that the networks can't: those of windows with invalid or outside cells.
#pragma once

#include <cstdint>
#include <optional>

#include "cpu/cells/patch.h"
#include "cpu/rank/counted_rank.h"
#include "cpu/rank/window_batch.h"
#include "cpu/reduce/slider.h"

namespace gpufilter::cpu {

class Mender {
 public:
  Mender(const KernelJob& job, Size largest, const Worker& worker);

  /// `inner` is the patch's `inner_part`. It has been filled as if every cell were valid, and then
  /// settled.
  void mend(const Patch& patch, const Rect& inner);

 private:
  void mend_invalid(const Patch& patch, const Rect& area);
  void mend_border(const Patch& patch, const Rect& inner);

  const Pass& pass_;
  Slider<uint8_t> finder_;
  std::optional<CountedRank> counted_;
  WindowBatch batch_;
  uint8_t* unsettled_;
};

}  // namespace gpufilter::cpu
