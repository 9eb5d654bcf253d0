// Watches a reader's requests, and tells where it will read next.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/raster/geometry.h"

namespace gpufilter::plugin {

/// A sweep runs down by rows, right by columns, or tile by tile. The tiles may come in swaths: a
/// few rows of them at the left, then the same rows further right, as when GDAL copies a dataset
/// that it reads by blocks. It is taken for a sweep at its first request inside an advised window,
/// and otherwise at its third in step.
class ReadPattern {
 public:
  enum class Step : uint8_t { repeat, onward, jump };

  ReadPattern(Size raster, Size block) : raster_(raster), block_(block) {}

  /// The reader means to read this window, from the top.
  void advise(const Rect& window) { advice_ = window; }
  [[nodiscard]] const std::optional<Rect>& advice() const { return advice_; }

  Step note(const Rect& request);

  [[nodiscard]] bool active() const { return advised_ || steps_ >= 2; }
  [[nodiscard]] bool advised() const { return advised_; }

  /// The blocks that the sweep is expected to cover in all, and those that it has.
  [[nodiscard]] Rect window() const;
  [[nodiscard]] Rect covered() const;

  /// The reader is not expected above this row again.
  [[nodiscard]] int64_t top() const;

  /// Whether the reader has been to this rectangle, or is there.
  [[nodiscard]] bool reached(const Rect& rect) const;
  /// Whether the reader is not expected to read any of this rectangle again.
  [[nodiscard]] bool passed(const Rect& rect) const;

  /// The cells of a `piece` grid that the reader will come to next, in order and clipped to the
  /// window. They hold at most `most` cells, and fewer while an unadvised sweep is young.
  [[nodiscard]] std::vector<Rect> upcoming(Size piece, int64_t most) const;

 private:
  bool follows_advice(const Rect& request) const;
  bool follows_last(const Rect& request);
  bool follows_in_swath(const Rect& request, bool lower);

  Size raster_;
  Size block_;
  std::optional<Rect> advice_;
  bool advised_ = false;
  int64_t steps_ = 0;
  int64_t row_steps_ = 0;  ///< since the sweep began or last went back to the left
  Rect last_;
  Rect swath_;  ///< the first column of tiles of the current one; empty unless there are swaths
  Rect covered_;
  Rect window_;
};

}  // namespace gpufilter::plugin
