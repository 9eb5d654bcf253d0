#include "cpu/convolve/round_convolver.h"

#include <algorithm>
#include <array>

#include "core/kernels/blur.h"
#include "cpu/reduce/fold.h"

namespace gpufilter::cpu {
namespace {

/// Adds to `sums` the weighted rows that lie `distance` strides to either side of `middle`.
void add_mirrored(const std::vector<double>& taps, int distance, const double* middle,
                  int64_t stride, int count, double* sums) {
  const std::array<const double*, 3> rows{sums, middle - distance * stride,
                                          middle + distance * stride};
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
  cells_ = worker.matrix<double>(padded.width, padded.height);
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
  std::fill_n(cells_.data, pass_.window.width, 1.0);
  run({.data = cells_.data, .pitch = 0}, {1, 1});
  return sums_(0, 0);
}

void RoundConvolver::run(const Matrix<double>& cells, Size size) {
  for (int y = 0; y < size.height; ++y) std::fill_n(sums_.row(y), size.width, 0.0);
  for (const RoundStep& step : steps_) {
    worker_.check_stop();
    grow_columns(step, cells, size);
    add_columns(step.dx, size);
  }
}

void RoundConvolver::grow_columns(const RoundStep& step, const Matrix<double>& cells, Size size) {
  const int radius = pass_.window.radius_y();
  const int width = size.width + pass_.window.width - 1;
  for (int y = 0; y < size.height; ++y) {
    if (step.restarts) std::fill_n(columns_.row(y), width, 0.0);
    for (int dy = step.nearest; dy <= step.farthest; ++dy) {
      add_mirrored(taps_y_, dy, cells.row(y + radius), cells.pitch, width, columns_.row(y));
    }
  }
}

void RoundConvolver::add_columns(int dx, Size size) {
  const int radius = pass_.window.radius_x();
  for (int y = 0; y < size.height; ++y) {
    add_mirrored(taps_x_, dx, columns_.row(y) + radius, 1, size.width, sums_.row(y));
  }
}

}  // namespace gpufilter::cpu
