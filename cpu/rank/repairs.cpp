#include "cpu/rank/repairs.h"

#include <algorithm>
#include <ranges>
#include <string_view>

#include "cpu/cells/load.h"

namespace gpufilter::cpu {

Repairs::Repairs(const Pass& pass, Size largest, const Worker& worker)
    : pass_(pass), marks_(worker.row<uint8_t>(largest.width + pass.window().width)) {}

/// Sorting a cell costs about as much as a step of the window, and starting as much as a hundred.
int64_t Repairs::cost_of(const Rect& rect) const {
  return pass_.padded(rect).area() + rect.area() + 100;
}

void Repairs::add(const Rect& rect) {
  if (rect.empty()) return;
  const int64_t alone = cost_of(rect);
  for (Rect& known : std::views::reverse(rects_)) {
    const int64_t growth = cost_of(known.joined(rect)) - cost_of(known);
    if (growth > alone) continue;
    known = known.joined(rect);
    cost_ += growth;
    return;
  }
  rects_.push_back(rect);
  cost_ += alone;
}

void Repairs::add_border(const Patch& patch) {
  const Rect& rect = patch.rect;
  const Rect inner = inner_part(rect, pass_.window(), patch.source);
  add({rect.x, rect.y, rect.width, inner.y - rect.y});
  add({rect.x, inner.bottom(), rect.width, rect.bottom() - inner.bottom()});
  add({rect.x, inner.y, inner.x - rect.x, inner.height});
  add({inner.right(), inner.y, rect.right() - inner.right(), inner.height});
}

void Repairs::add_voids(const Patch& patch, const Rect& row) {
  const std::string_view line = invalid_line(patch.source, row_of(row, 0), marks_);
  for (size_t end = 0, first = 0; (first = line.find('\1', end)) != std::string_view::npos;) {
    end = std::min(line.find('\0', first), line.size());
    const Rect run{row.x + static_cast<int64_t>(first), row.y, static_cast<int64_t>(end - first),
                   1};
    add(pass_.padded(run).clipped(patch.rect));
    void_cells_ += run.width;
    ++void_runs_;
  }
}

Repairs::Found Repairs::find(const Patch& patch, double most_share) {
  const auto whole = static_cast<double>(cost_of(patch.rect));
  const auto most = static_cast<int64_t>(most_share * whole);
  rects_.clear();
  cost_ = void_cells_ = void_runs_ = 0;
  if (!patch.source.folds()) add_border(patch);
  if (!patch.near_invalid.empty() && pass_.filter.nodata != NodataPolicy::propagate) {
    const Rect area = pass_.padded(patch.near_invalid).clipped(bounds_of(patch.source));
    for (int64_t y = area.y; y < area.bottom() && cost_ < most; ++y) {
      add_voids(patch, {area.x, y, area.width, 1});
    }
  }
  const bool scattered = void_cells_ < void_runs_ * 2 * pass_.window().width;
  if (cost_ >= most) return {.scattered = scattered};
  return {rects_, static_cast<double>(cost_) / whole, scattered};
}

}  // namespace gpufilter::cpu
