// Cuts a patch by what its windows miss, so that a kernel minds missing cells only near them.
#pragma once

#include <cstdint>
#include <vector>

#include "cpu/cells/patch.h"

namespace gpufilter::cpu {

/// Which cells are valid, of all that some windows' bounds hold.
enum class Coverage : uint8_t { all = 1, none = 2, mixed = all | none };

struct Stretch {
  Rect rect;
  /// Any stretch may be called `mixed`, and those whose windows leave the raster always are.
  Coverage coverage = Coverage::mixed;
};

class Stretches {
 public:
  Stretches(const KernelJob& job, Size largest, const Worker& worker);

  /// They cover `rect` and don't overlap, and last until the next call.
  [[nodiscard]] const std::vector<Stretch>& of(const Rect& rect);

 private:
  void find_columns(const Rect& inner);
  [[nodiscard]] bool mixed_throughout(int width) const;
  void join_columns(const Rect& inner, uint8_t in_all_columns);
  void append(const Stretch& stretch);

  const KernelJob& job_;
  int narrowest_;
  uint8_t* marks_;
  uint8_t* columns_;  ///< the Coverage of each padded column
  std::vector<Stretch> found_;
};

}  // namespace gpufilter::cpu
