// Medians of the small squares of median_network.h, where they miss any number of cells.
#pragma once

#include <cstdint>

#include "core/run/execute.h"
#include "cpu/cells/span.h"
#include "cpu/worker.h"

namespace gpufilter::cpu {

/// `Key` is as wide as the source's cells, which have at most four bytes.
template <class Key>
class BalancedMedians {
 public:
  BalancedMedians(const KernelJob& job, Size largest, const Worker& worker);

  /// Stores the results in `rect`, which may be empty, and applies the nodata policy.
  void fill(const Rect& rect) const;

 private:
  void fill_piece(const Rect& rect) const;
  void fill_turned(const Rect& rect) const;
  [[nodiscard]] bool find_middles(Size results) const;
  [[nodiscard]] const uint8_t* find_empty(int row, int width) const;

  const KernelJob& job_;
  CellReader unchecked_;  ///< the source, with every cell taken as valid
  Matrix<Key> keys_;
  Matrix<uint8_t> missing_;
  Matrix<Key> turns_;
  Matrix<Key> low_;
  Matrix<Key> high_;
  Matrix<uint8_t> empty_;  ///< for one row of windows: their columns, and then themselves
};

}  // namespace gpufilter::cpu
