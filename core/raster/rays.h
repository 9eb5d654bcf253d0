// The cells that lie along straight lines from a centre.
#pragma once

#include <cstdint>
#include <vector>

#include "core/raster/window.h"

namespace gpufilter {

/// How rays are laid over a window, between its inner and outer ellipses.
struct RayRule {
  enum class Kind : uint8_t {
    none,
    fan,           ///< at equal angles, sampled every third of a cell
    compass,       ///< the grid's eight directions, up to the radius
    short_compass  ///< the same, strictly nearer; a radius in cells counts their height
  };

  Kind kind = Kind::none;
  int directions = 8;

  bool operator==(const RayRule&) const = default;
};

/// So many columns right and rows down.
struct CellOffset {
  int dx = 0;
  int dy = 0;

  auto operator<=>(const CellOffset&) const = default;
};

/// Clockwise from straight up, and each from the centre outwards. Some may have no cell.
struct Rays {
  std::vector<CellOffset> cells;
  std::vector<int> ends;  ///< of each ray in `cells`

  bool operator==(const Rays&) const = default;
};

/// The cells lie within the window's bounds.
[[nodiscard]] Rays trace_rays(RayRule rule, const Window& window);

}  // namespace gpufilter
