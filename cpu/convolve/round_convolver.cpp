#include "cpu/convolve/round_convolver.h"

#include <algorithm>
#include <array>
#include <utility>

#include "core/kernels/blur.h"
#include "cpu/reduce/fold.h"

namespace gpufilter::cpu {
namespace {

/// Adds to `sums` two weighted rows, which lie at `distance` to either side.
void add_mirrored(const std::vector<double>& taps, int distance, const double* before,
                  const double* after, int count, double* sums) {
  const std::array<const double*, 3> rows{sums, before, after};
  const double tap = taps[taps.size() / 2 + distance];
  const std::array weights{1.0, tap, tap};
  weigh_rows<double>({rows.data(), distance == 0 ? 2U : 3U}, weights.data(), 0, count, sums);
}

}  // namespace

Size RoundConvolver::wanted_size(const Window& window) {
  return {std::max(256, 2 * window.width), 16};
}

RoundConvolver::RoundConvolver(const Pass& pass, Size largest, const Worker& worker)
    : pass_(pass),
      worker_(worker),
      steps_(round_steps(pass)),
      taps_x_(taps_of<double>(pass.bell_x)),
      taps_y_(taps_of<double>(pass.bell_y)) {
  const Rect padded = pass.padded({0, 0, largest.width, largest.height});
  cells_ = worker.matrix<double>(padded.width, 4 * largest.height);
  columns_ = worker.matrix<double>(padded.width, largest.height);
  sums_ = worker.matrix<double>(largest.width, largest.height);
  if (worker.arena.measuring()) return;
  // Whatever was left in the overhang may be subnormal, which some processors are very slow with.
  for (const auto& plane : {cells_, columns_, sums_}) {
    std::fill(plane.row(0), plane.row(plane.height), 0.0);
  }
}

void RoundConvolver::row(int row, int count, double* out) const {
  std::copy_n(sums_.row(row), count, out);
}

double RoundConvolver::full_weight() {
  if (worker_.arena.measuring()) return 0;
  convolve({0, 0, 1, 1}, [](Span span, double* out) { std::fill_n(out, span.count, 1.0); });
  return sums_(0, 0);
}

void RoundConvolver::convolve(const Rect& rect, const Load& load) {
  held_.assign(cells_.height, -1);
  for (int y = 0; y < rect.height; ++y) std::fill_n(sums_.row(y), rect.width, 0.0);
  for (const RoundStep& step : steps_) {
    grow_columns(step, rect, load);
    add_columns(step.dx, rect.size());
  }
}

const double* RoundConvolver::cells_of(const Rect& padded, int row, const Load& load) {
  const int ring = cells_.height / 2;
  const int slot = row % ring + (row < padded.height / 2 ? 0 : ring);
  if (std::exchange(held_[slot], row) != row) load(row_of(padded, row), cells_.row(slot));
  return cells_.row(slot);
}

void RoundConvolver::grow_columns(const RoundStep& step, const Rect& rect, const Load& load) {
  const int radius = pass_.window.radius_y();
  const Rect padded = pass_.padded(rect);
  for (int y = 0; step.restarts && y < rect.height; ++y) {
    std::fill_n(columns_.row(y), padded.width, 0.0);
  }
  for (int dy = step.nearest; dy <= step.farthest; ++dy) {
    worker_.check_stop();
    for (int y = 0; y < rect.height; ++y) {
      add_mirrored(taps_y_, dy, cells_of(padded, y + radius - dy, load),
                   cells_of(padded, y + radius + dy, load), padded.width, columns_.row(y));
    }
  }
}

void RoundConvolver::add_columns(int dx, Size size) {
  worker_.check_stop();
  const int radius = pass_.window.radius_x();
  for (int y = 0; y < size.height; ++y) {
    const double* const middle = columns_.row(y) + radius;
    add_mirrored(taps_x_, dx, middle - dx, middle + dx, size.width, sums_.row(y));
  }
}

}  // namespace gpufilter::cpu
