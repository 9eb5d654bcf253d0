// Finds the results that a network for full windows gets wrong, since their windows miss a cell.
#pragma once

#include <cstdint>
#include <vector>

#include "cpu/cells/patch.h"
#include "cpu/reduce/slider.h"

namespace gpufilter::cpu {

class IncompleteWindows {
 public:
  IncompleteWindows(const KernelJob& job, Size largest, const Worker& worker);

  /// Rectangles that cover all of the patch outside `inner`, and each result within it whose window
  /// holds an invalid cell, unless the nodata policy decides it. They don't overlap.
  [[nodiscard]] std::vector<Rect> find(const Patch& patch, const Rect& inner);

 private:
  const Matrix<uint8_t>& mark(const CellReader& source, const Rect& area);
  void cover_marks(const Rect& area, const Matrix<uint8_t>& marks, std::vector<Rect>& found);

  NodataPolicy policy_;
  int window_width_;
  Slider<uint8_t> slider_;
  uint8_t* row_;
};

}  // namespace gpufilter::cpu
