// The memory that one run of a plan reads and fills.
#pragma once

#include <vector>

#include "core/plan/plan.h"
#include "core/raster/tile.h"

namespace gpufilter {

/// In the order of the plan's sources and results. The results all have one rectangle, and the
/// sources cover its `Plan::source_rect`.
struct Tiles {
  std::vector<ConstTile> sources;
  std::vector<Tile> results;

  [[nodiscard]] const Rect& rect() const { return results.front().rect; }

  /// What the results in `part` take.
  [[nodiscard]] Tiles crop(const Plan& plan, const Rect& part) const {
    Tiles cropped = *this;
    const Rect needed = plan.source_rect(part);
    for (ConstTile& tile : cropped.sources) tile = tile.crop(needed);
    for (Tile& tile : cropped.results) tile = tile.crop(part);
    return cropped;
  }
};

}  // namespace gpufilter
