// Moves a window of any shape over a patch, to and fro, so that each step changes only its rim.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "core/plan/pass.h"
#include "core/raster/matrix.h"
#include "cpu/rank/load_then_use.h"
#include "cpu/worker.h"

namespace gpufilter::cpu {

/// A cell that joins the window and one that leaves it, as offsets from the centre before a step.
struct Swap {
  int joins = 0;
  int leaves = 0;
};

struct Step {
  int dx = 0;
  int dy = 0;
  std::vector<Swap> swaps;
  bool in_rows = false;  ///< the cells that join lie side by side, and so do those that leave

  /// Calls `use(joins, leaves)` with the labels of each swap.
  template <class Use>
  void for_labels(const uint32_t* centre, const Use& use) const {
    const Swap* const first = swaps.data();
    load_then_use(
        static_cast<int>(swaps.size()),
        [&](int i) { return std::pair{centre[first[i].joins], centre[first[i].leaves]}; }, use);
  }
};

class Walk {
 public:
  /// For labels with that pitch.
  Walk(const Pass& pass, int pitch);

  /// Calls `tracker.add(label)` for the first window's cells, `tracker.move(centre, step)` for
  /// each step, and `visit(x, y)` at each cell of `rect`. `labels` start at the padded corner.
  template <class Tracker, class Visit>
  void over(const Rect& rect, const Matrix<uint32_t>& labels, const Worker& worker,
            Tracker& tracker, const Visit& visit) const {
    const uint32_t* centre = &labels(pass_.window.radius_x(), pass_.window.radius_y());
    for (const Run& run : pass_.runs) {
      for (int i = 0; i < run.length; ++i)
        tracker.add(centre[(run.dy + i) * labels.pitch + run.dx]);
    }
    auto x = static_cast<int>(rect.x);
    auto y = static_cast<int>(rect.y);
    const int64_t lines = forth_.dx != 0 ? rect.height : rect.width;
    const int64_t steps = (forth_.dx != 0 ? rect.width : rect.height) - 1;
    for (int64_t line = 0; line < lines; ++line) {
      worker.check_stop();
      const Step& along = line % 2 == 0 ? forth_ : back_;
      for (int64_t done = 0; done <= steps; ++done) {
        visit(x, y);
        if (done == steps && line + 1 == lines) return;
        const Step& step = done < steps ? along : aside_;
        tracker.move(centre, step);
        centre += step.dy * labels.pitch + step.dx;
        x += step.dx;
        y += step.dy;
      }
    }
  }

 private:
  [[nodiscard]] Step make_step(int dx, int dy, int pitch) const;

  const Pass& pass_;
  Step forth_;
  Step back_;
  Step aside_;
};

}  // namespace gpufilter::cpu
