#include "core/plan/zones.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace gpufilter {

Zones::Zones(Pass pass, Sizing sizing) : pass_(std::move(pass)), sizing_(std::move(sizing)) {
  pass_.by_row.reset();
}

Pass Zones::at(int64_t row) const {
  Pass own = pass_;
  const CellSize cell = own.ground.at_row(row).size();
  own.window = sizing_.window(cell);
  own.sigma = sizing_.sigma_for(own.window, cell);
  own.prepare();
  return own;
}

uint32_t Zones::starts_in(int64_t group) const {
  std::atomic<uint64_t>& known = known_starts_.at(group % known_starts_.size());
  const auto tag = static_cast<uint64_t>(group + 1);
  if (const uint64_t word = known; word >> kRows == tag) return static_cast<uint32_t>(word);

  // Kernels see a window only through these, and not through the fractions of its radii.
  const auto traits = [](const Pass& pass) {
    return std::tie(pass.window.width, pass.window.height, pass.sigma, pass.runs, pass.rays);
  };
  uint32_t starts = 0;
  Pass above = at(std::max<int64_t>(group * kRows - 1, 0));
  for (int i = 0; i < kRows && group * kRows + i < pass_.ground.rows; ++i) {
    Pass own = at(group * kRows + i);
    if (traits(own) != traits(above)) starts |= 1U << i;
    above = std::move(own);
  }
  known = tag << kRows | starts;
  return starts;
}

int64_t Zones::end_of(int64_t row, int64_t limit) const {
  do {
    ++row;
  } while (row < limit && (starts_in(row / kRows) >> (row % kRows) & 1U) == 0);
  return row;
}

Rect Zones::padded(const Rect& rect) const {
  const Ground& ground = pass_.ground;
  Rect bounds;
  for (const int64_t row : ground.extreme_rows(rect.y, std::max(rect.y, rect.bottom() - 1))) {
    const Window window = sizing_.window(ground.at_row(row).size());
    bounds = bounds.joined(rect.grown(window.radius_x(), window.radius_y()));
  }
  return bounds;
}

}  // namespace gpufilter
