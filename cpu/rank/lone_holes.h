// Fills scattered invalid cells with the medians of the small squares around them.
//
// Each vector lane gets one window. A group of windows would be mostly wasted on such a cell, since
// its valid neighbours need no result.
#pragma once

#include <cstdint>
#include <vector>

#include "cpu/cells/patch.h"
#include "cpu/rank/group_network.h"

namespace gpufilter::cpu {

class LoneHoles {
 public:
  LoneHoles(const KernelJob& job, Size largest, const Worker& worker);

  /// Fills the patch's invalid cells. Returns false, and does nothing, if they are so many
  /// that whole rows of medians would be quicker.
  [[nodiscard]] bool try_fill(const Patch& patch);

 private:
  struct Hole {
    int x = 0;
    int y = 0;
  };

  template <class Key>
  void fill(const Patch& patch, const Hole* holes, int count) const;

  const Pass& pass_;
  GroupNetwork network_;
  uint8_t* marks_;
  std::vector<Hole> holes_;
};

}  // namespace gpufilter::cpu
