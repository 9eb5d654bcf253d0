// A window cut up for a block of threads, whose shared memory holds the cells under one part of it.
#pragma once

#include <array>
#include <functional>
#include <vector>

#include "core/plan/pass.h"

namespace gpufilter::cuda {

inline constexpr int kPanelSide = 32;
inline constexpr int kBlockColumns = 64;  ///< of results
/// Of the cells in shared memory.
inline constexpr int kStagedPitch = kBlockColumns + kPanelSide;

/// A rectangle of the window, from its cell at (dx, dy).
struct Panel {
  int dx = 0;
  int dy = 0;
  int width = 1;
  int height = 1;
  int first = 0;  ///< of its strokes
  int end = 0;
};

/// The part of a Run that lies in one panel.
struct alignas(16) Stroke {
  int start = 0;  ///< from the panel's corner, in shared memory
  int length = 0;
  int taps = 0;     ///< where its cells start in a table of Taps
  int settles = 0;  ///< whether Totals must be settled after it
};

/// A number for each of four cells of a stroke.
struct alignas(16) Taps : std::array<float, 4> {};

struct Panels {
  explicit Panels(const Pass& pass);

  /// `of(dx, dy)` for each of the window's cells.
  [[nodiscard]] std::vector<Taps> table(const std::function<double(int, int)>& of) const;

  std::vector<Panel> panels;
  std::vector<Stroke> strokes;
};

}  // namespace gpufilter::cuda
