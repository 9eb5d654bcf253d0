#include "cpu/cells/patch.h"

#include <string_view>

#include "cpu/cells/load.h"

namespace gpufilter::cpu {
namespace {

int64_t even_share(int64_t length, int64_t wanted) {
  const int64_t count = std::max<int64_t>((length + wanted / 2) / wanted, 1);
  const int64_t share = divide_up(length, count);
  return std::min(length, share > 128 ? round_up<int64_t>(share, 64) : share);
}

/// The bounds of the invalid cells in `area`, which lies within the raster.
Rect invalid_in(const CellReader& source, const Rect& area, uint8_t* marks) {
  Rect found;
  for (int64_t row = 0; row < area.height; ++row) {
    const std::string_view line = invalid_line(source, row_of(area, row), marks);
    if (line.empty()) continue;
    const size_t first = line.find('\1');
    const auto width = static_cast<int64_t>(line.rfind('\1') + 1 - first);
    found = found.joined({area.x + static_cast<int64_t>(first), area.y + row, width, 1});
  }
  return found;
}

}  // namespace

Rect inner_part(const Rect& rect, const Window& window, const CellReader& source) {
  const Rect reach = bounds_of(source).grown(-window.radius_x(), -window.radius_y());
  const int64_t left = std::clamp(reach.x, rect.x, rect.right());
  const int64_t top = std::clamp(reach.y, rect.y, rect.bottom());
  return {left, top, std::clamp(reach.right(), left, rect.right()) - left,
          std::clamp(reach.bottom(), top, rect.bottom()) - top};
}

std::array<Rect, 4> strips_around(const Rect& inner, const Rect& rect) {
  return {{{rect.x, rect.y, rect.width, inner.y - rect.y},
           {rect.x, inner.bottom(), rect.width, rect.bottom() - inner.bottom()},
           {rect.x, inner.y, inner.x - rect.x, inner.height},
           {inner.right(), inner.y, rect.right() - inner.right(), inner.height}}};
}

Size even_cut(Size whole, Size wanted) {
  return {even_share(whole.width, wanted.width), even_share(whole.height, wanted.height)};
}

Patches::Patches(const KernelJob& job, Size wanted, const Worker& worker)
    : job_(job),
      worker_(worker),
      size_(even_cut(job.rect.size(), wanted)),
      marks_(worker.row<uint8_t>(size_.width + job.pass->window.width)) {}

Patch Patches::examine(const Rect& rect) const {
  worker_.check_stop();
  const Pass& pass = *job_.pass;
  const CellReader& source = job_.source;
  const Rect padded = pass.padded(rect);
  const Rect inside = padded.clipped(bounds_of(source));

  // A cell that an edge policy brings in lies nearer than the place that it stands in for.
  Patch patch{rect, {}, {}, source, job_.sink()};
  Rect missing = invalid_in(source, inside, marks_);
  if (missing.empty()) {
    patch.source.may_be_invalid = false;
    if (patch.sink.centre.cells == source.cells) patch.sink.centre.may_be_invalid = false;
  } else {
    patch.near_invalid = pass.padded(missing).clipped(rect);
  }
  if (!source.folds()) {
    // One row or column beyond each side stands for all of them.
    if (padded.x < inside.x) missing = missing.joined({inside.x - 1, rect.y, 1, rect.height});
    if (padded.y < inside.y) missing = missing.joined({rect.x, inside.y - 1, rect.width, 1});
    if (padded.right() > inside.right())
      missing = missing.joined({inside.right(), rect.y, 1, rect.height});
    if (padded.bottom() > inside.bottom())
      missing = missing.joined({rect.x, inside.bottom(), rect.width, 1});
  }
  if (!missing.empty()) patch.touched = pass.padded(missing).clipped(rect);
  return patch;
}

}  // namespace gpufilter::cpu
