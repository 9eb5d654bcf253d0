// A patch's valid cells in order of value, so that kernels can work on small labels in any type.
#pragma once

#include <cstdint>

#include "core/plan/pass.h"
#include "core/raster/cell_reader.h"
#include "cpu/worker.h"

namespace gpufilter::cpu {

class SortedPatch {
 public:
  enum class Ties : uint8_t { differ, share };

  /// Larger patches spread the halo over more results, but thin out each window's labels.
  [[nodiscard]] static Size wanted_size(const Window& window);

  /// `largest` is the most results that a call of `sort` serves.
  SortedPatch(const Pass& pass, Size largest, const Worker& worker);

  /// Labels the cells that the results in `rect` need, from 0 up in order of value.
  void sort(const CellReader& source, const Rect& rect, Ties ties);

  /// Counted from the corner of the padded patch. The pitch never changes.
  [[nodiscard]] const Matrix<uint32_t>& labels() const { return labels_; }
  /// How many labels stand for values. This number itself is the label of missing cells.
  [[nodiscard]] uint32_t label_count() const { return label_count_; }
  /// The most that `label_count` can be.
  [[nodiscard]] size_t capacity() const {
    return static_cast<size_t>(labels_.pitch) * labels_.height;
  }
  [[nodiscard]] bool complete() const { return complete_; }
  [[nodiscard]] uint64_t key_of(uint32_t label) const { return key_of_label_[label]; }

 private:
  template <class Key>
  void sort_keys(const CellReader& source, const Rect& area, Ties ties);

  const Pass& pass_;
  Matrix<uint32_t> labels_;
  std::byte* keys_;  ///< laid out like the labels
  uint8_t* valid_;   ///< one row
  uint32_t* order_;  ///< indices of valid cells
  uint32_t* spare_;
  uint64_t* key_of_label_;
  uint32_t label_count_ = 0;
  bool complete_ = false;  ///< no cell is missing
};

}  // namespace gpufilter::cpu
