#include "cpu/rank/lone_holes.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "core/kernels/order.h"
#include "cpu/cells/load.h"
#include "cpu/rank/rank_costs.h"

namespace gpufilter::cpu {

LoneHoles::LoneHoles(const KernelJob& job, Size largest, const Worker& worker)
    : pass_(*job.pass),
      network_(pass_, Ranks::of_one_window, {}, worker),
      marks_(worker.row<uint8_t>(largest.width)) {}

bool LoneHoles::try_fill(const Patch& patch) {
  const Rect& area = patch.near_invalid;
  const auto most = static_cast<size_t>(area.area() / RankCosts::kPixelsPerLoneHole);
  holes_.clear();
  for (int row = 0; row < area.height; ++row) {
    const Span span = row_of(area, row);
    const std::string_view line = invalid_line(patch.source, span, marks_);
    for (size_t i = 0; (i = line.find('\1', i)) != std::string_view::npos; ++i) {
      // A run of holes suggests a wide void, which it would be slow to list.
      if (holes_.size() > most || line.substr(i, 8) == "\1\1\1\1\1\1\1\1") return false;
      holes_.push_back({span.x + static_cast<int>(i), span.y});
    }
  }
  const size_t lanes = GroupNetwork::lanes(pass_);
  with_storage(pass_.source.type, [&](auto key) {
    for (size_t done = 0; done < holes_.size(); done += lanes) {
      fill<decltype(key)>(patch, &holes_[done], std::min(lanes, holes_.size() - done));
    }
  });
  return true;
}

template <class Key>
void LoneHoles::fill(const Patch& patch, const Hole* holes, int count) const {
  constexpr int kLanes = GroupNetwork::kSlotBytes / sizeof(Key);
  const int side = pass_.window.width;
  std::array<int, kLanes> counts;
  for (int lane = 0; lane < count; ++lane) {
    const Rect window = pass_.padded({holes[lane].x, holes[lane].y, 1, 1});
    int valid_cells = 0;
    network_.load_lane<Key>(patch.source, window, lane,
                            [&](int /*x*/, int /*y*/, bool valid) { valid_cells += valid; });
    counts[lane] = valid_cells;
  }
  network_.run();
  for (int lane = 0; lane < count; ++lane) {
    const auto [x, y] = holes[lane];
    if (counts[lane] == 0) {
      patch.sink.store_invalid(x, y);
      continue;
    }
    const auto key = [&](int rank) {
      const int missing = side * side - counts[lane];
      return reinterpret_cast<const Key*>(network_.output(0, 0, missing + rank))[lane];
    };
    const Quantile at = Quantile::of(50, counts[lane]);
    patch.sink.store_between<uint64_t>(x, y, key(at.rank), key(counts[lane] / 2), at.percent);
  }
}

}  // namespace gpufilter::cpu
