#include "cpu/rank/walk.h"

#include <cstdlib>
#include <utility>

namespace gpufilter::cpu {

Walk::Walk(const Pass& pass, int pitch)
    : pass_(pass), forth_(make_step(0, 1, pitch)), aside_(make_step(1, 0, pitch)) {
  if (aside_.swaps.size() < forth_.swaps.size()) std::swap(forth_, aside_);
  back_ = make_step(-forth_.dx, -forth_.dy, pitch);
}

/// Each run of cells in the step's direction loses its first cell, and gains one after its last.
Step Walk::make_step(int dx, int dy, int pitch) const {
  const Window& window = pass_.window;
  const auto holds = [&](int x, int y) {
    return std::abs(x) <= window.radius_x() && std::abs(y) <= window.radius_y() &&
           window.holds(x, y);
  };
  Step step{.dx = dx, .dy = dy, .in_rows = dx == 0 && pass_.rectangular()};
  for (int y = -window.radius_y(); y <= window.radius_y(); ++y) {
    for (int x = -window.radius_x(); x <= window.radius_x(); ++x) {
      if (!holds(x, y) || holds(x - dx, y - dy)) continue;
      int length = 1;
      while (holds(x + length * dx, y + length * dy)) ++length;
      step.swaps.push_back({(y + length * dy) * pitch + x + length * dx, y * pitch + x});
    }
  }
  return step;
}

}  // namespace gpufilter::cpu
