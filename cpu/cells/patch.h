// Cuts a KernelJob into patches that fit the cache, and finds where each has missing cells to mind.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "core/run/execute.h"
#include "cpu/worker.h"

namespace gpufilter::cpu {

struct Patch {
  Rect rect;
  /// The part of `rect` outside which no window's bounds hold a missing cell. May be empty.
  Rect touched;
  Rect near_invalid;  ///< the same for invalid cells alone, without those beyond the raster
  CellReader source;  ///< the KernelJob's, but spared the test of validity where no cell fails it
  Sink sink;          ///< the first output's, likewise

  /// The job's outputs, spared that test too.
  [[nodiscard]] std::vector<Output> spared(std::vector<Output> outputs) const {
    for (Output& output : outputs) output.sink.centre.may_be_invalid = sink.centre.may_be_invalid;
    return outputs;
  }

  /// Fills `out` for a row of `rect` with `usual`, but for `touched`, which `near` covers.
  template <class T>
  void merged_row(int row, T usual, const Matrix<T>& near, T* out) const {
    const int64_t near_row = rect.y + row - touched.y;
    std::fill_n(out, rect.width, usual);
    if (near_row >= 0 && near_row < touched.height) {
      std::copy_n(near.row(near_row), touched.width, out + (touched.x - rect.x));
    }
  }
};

/// How many columns of an area to take at a time, so that they stay in the second-level cache.
[[nodiscard]] inline int64_t strip_width(Size area, int64_t bytes_per_cell) {
  constexpr int64_t kStripBytes = 192 << 10;
  constexpr int64_t kStep = 128;
  const int64_t fitting = kStripBytes / (area.height * bytes_per_cell) / kStep * kStep;
  return std::min(area.width, std::max(fitting, kStep));
}

/// The part of `rect` whose windows lie within the raster. Even when empty it lies within `rect`,
/// so that the rest is always the four strips around it.
[[nodiscard]] Rect inner_part(const Rect& rect, const Window& window, const CellReader& source);

/// The rest of `rect`: above, below, left and right of `inner`. Any of them may be empty.
[[nodiscard]] std::array<Rect, 4> strips_around(const Rect& inner, const Rect& rect);

/// A size near `wanted` that cuts `whole` evenly, so that no piece pays a halo for a few cells.
[[nodiscard]] Size even_cut(Size whole, Size wanted);

class Patches {
 public:
  Patches(const KernelJob& job, Size wanted, const Worker& worker);

  /// The size that a kernel's scratch must serve.
  [[nodiscard]] Size largest() const { return size_; }

  /// Calls `visit` with each Patch, unless the arena is only measuring.
  template <class Visit>
  void for_each(const Visit& visit) const {
    for_each_rect([&](const Rect& rect) { visit(examine(rect)); });
  }

  /// The same, for a kernel that has work to do before it calls `examine` itself.
  template <class Visit>
  void for_each_rect(const Visit& visit) const {
    if (worker_.arena.measuring()) return;
    for_each_piece({0, 0, job_.rect.width, job_.rect.height}, size_, visit);
  }

  [[nodiscard]] Patch examine(const Rect& rect) const;

 private:
  const KernelJob& job_;
  Worker worker_;
  Size size_;
  uint8_t* marks_;
};

}  // namespace gpufilter::cpu
