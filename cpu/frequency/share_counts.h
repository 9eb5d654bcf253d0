// A window's count of each label, and the total of a table's entries for those counts.
#pragma once

#include <cstdint>

namespace gpufilter::cpu {

/// A count may start above 0, at another part of the table whose first entry is 0.
struct ShareCounts {
  const uint64_t* table;
  uint32_t* counts;
  uint32_t missing;  ///< the label that isn't counted
  uint64_t total = 0;

  void add(uint32_t label) {
    if (label == missing) return;
    const uint64_t* entry = table + counts[label]++;
    total += entry[1] - entry[0];
  }

  void remove(uint32_t label) {
    if (label == missing) return;
    const uint64_t* entry = table + --counts[label];
    total -= entry[1] - entry[0];
  }

  void swap(uint32_t joins, uint32_t leaves) {
    remove(leaves);
    add(joins);
  }
};

}  // namespace gpufilter::cpu
