#include "core/plan/zones.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace gpufilter {

Zones::Zones(Pass pass) : pass_(std::move(pass)) {}

Pass Zones::at(int64_t row) const {
  Pass own = pass_;
  const Sizing sizing = std::exchange(own.by_row, std::nullopt).value_or(Sizing{});
  const CellSize cell = own.ground.at_row(row).size();
  own.window = sizing.window(cell);
  own.sigma = sizing.sigma_for(own.window, cell);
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
  // Windows are widest nearest a pole, and tallest nearest the equator.
  const Ground& ground = pass_.ground;
  const int64_t last = std::max(rect.y, rect.bottom() - 1);
  const Sizing& sizing = *pass_.by_row;  // NOLINT(bugprone-unchecked-optional-access)
  Rect bounds;
  for (const int64_t row : {rect.y, last, std::clamp(ground.row_nearest_equator(), rect.y, last)}) {
    const Window window = sizing.window(ground.at_row(row).size());
    bounds = bounds.joined(rect.grown(window.radius_x(), window.radius_y()));
  }
  return bounds;
}

}  // namespace gpufilter
