// Watches a reader's requests, and tells where it will read next.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/raster/geometry.h"

namespace gpufilter::plugin {

/// It recognises a pass that runs down by rows, right by columns, or along each row of windows in
/// turn. The windows may come in GDAL's copying swaths: a few rows of them at the left, then the
/// same rows further right.
class ReadPattern {
 public:
  /// A request is the last one again, continues the pattern, or starts a new one.
  enum class Step : uint8_t { repeat, onward, jump };

  ReadPattern(Size raster, Size block) : raster_(raster), block_(block) {}

  /// The reader means to read this window, from the top.
  void advise(const Rect& window) { advice_ = window; }
  [[nodiscard]] const std::optional<Rect>& advice() const { return advice_; }

  Step note(const Rect& request);

  /// Whether a pass is under way: after one request in an advised window, or three in a pattern.
  [[nodiscard]] bool active() const { return advised_ || steps_ >= 2; }
  [[nodiscard]] bool advised() const { return advised_; }

  /// The blocks that the pass is expected to cover in all, and those that it has covered.
  [[nodiscard]] Rect window() const;
  [[nodiscard]] Rect covered() const;

  /// The reader is not expected above this row again.
  [[nodiscard]] int64_t top() const;

  /// Whether the reader has been to this rectangle, or is there.
  [[nodiscard]] bool reached(const Rect& rect) const;
  /// Whether the reader is not expected to read any of this rectangle again.
  [[nodiscard]] bool passed(const Rect& rect) const;

  /// The pieces of that size that the reader will come to next, in order and clipped to the window.
  /// They hold at most `most` cells and, without advice, at most twice as many as have been read.
  [[nodiscard]] std::vector<Rect> upcoming(Size piece, int64_t most) const;

 private:
  bool within_advised_pass() const;
  bool ends_window(const Rect& request) const;
  bool follows_advice(const Rect& request) const;
  bool follows_last(const Rect& request);
  bool follows_in_swath(const Rect& request, bool lower);

  Size raster_;
  Size block_;
  std::optional<Rect> advice_;
  bool advised_ = false;   ///< whether the last request followed advice
  int64_t steps_ = 0;      ///< requests that have continued the pattern
  int64_t row_steps_ = 0;  ///< steps to the right since the reader was last at the left
  Rect last_;
  Rect swath_;  ///< the current swath's first column of windows; empty if there are no swaths
  Rect covered_;
  Rect window_;
};

}  // namespace gpufilter::plugin
