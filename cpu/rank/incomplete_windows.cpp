#include "cpu/rank/incomplete_windows.h"

#include <algorithm>
#include <functional>
#include <string_view>

#include "cpu/cells/load.h"
#include "cpu/rank/selection_network.h"

namespace gpufilter::cpu {
namespace {

/// How far ahead a rectangle of this width looks for more marks. Another rectangle would have its
/// own halo to load, which for small windows costs more than a few needless results. A wide
/// rectangle suggests that marks are dense, so it looks further.
size_t reach(size_t width, size_t window_width) {
  return std::min<size_t>(1 + (28 + width) / window_width, 48);
}

}  // namespace

IncompleteWindows::IncompleteWindows(const KernelJob& job, Size largest, const Worker& worker)
    : policy_(job.pass->nodata),
      window_width_(job.pass->window.width),
      slider_(job, largest, worker),
      row_(worker.row<uint8_t>(largest.width)) {}

std::vector<Rect> IncompleteWindows::find(const Patch& patch, const Rect& inner) {
  const auto strips = strips_around(inner, patch.rect);
  std::vector<Rect> found(strips.begin(), strips.end());
  std::erase_if(found, std::mem_fn(&Rect::empty));
  const Rect area = patch.near_invalid.clipped(inner);
  if (!area.empty() && policy_ != NodataPolicy::propagate) {
    cover_marks(area, mark(patch.source, area), found);
  }
  return found;
}

/// 1 for each result in `area` that has to be covered, and 0 for the others.
const Matrix<uint8_t>& IncompleteWindows::mark(const CellReader& source, const Rect& area) {
  const Matrix<uint8_t>& marks = slider_.slide(
      area, [&](Span span, uint8_t* out) { load_marks(source, span, kMarkMissing, out); });
  if (policy_ == NodataPolicy::fill) return marks;
  const Marks undecided = policy_ == NodataPolicy::holes ? kMarkMissing : kMarkValid;
  for (int y = 0; y < area.height; ++y) {
    load_marks(source, row_of(area, y), undecided, row_);
    std::transform(row_, row_ + area.width, marks.row(y), marks.row(y), std::bit_and{});
  }
  return marks;
}

/// Takes as many rows at a time as a group of windows has, since fewer cost a network no less.
void IncompleteWindows::cover_marks(const Rect& area, const Matrix<uint8_t>& marks,
                                    std::vector<Rect>& found) {
  constexpr size_t kNone = std::string_view::npos;
  for (int first_row = 0; first_row < area.height; first_row += kGroupSide) {
    const int end_row = std::min<int>(first_row + kGroupSide, area.height);
    std::copy_n(marks.row(first_row), area.width, row_);
    for (int y = first_row + 1; y < end_row; ++y) {
      std::transform(row_, row_ + area.width, marks.row(y), row_, std::bit_or{});
    }
    const std::string_view columns = line_of(row_, area.width);
    for (size_t left = 0, right = 0; (left = columns.find('\1', right)) != kNone;) {
      right = left + 1;
      const auto next = [&] { return columns.substr(right, reach(right - left, window_width_)); };
      for (size_t last = 0; (last = next().rfind('\1')) != kNone;) right += last + 1;
      const auto width = static_cast<int64_t>(right - left);
      const auto unmarked = [&](int y) {
        return line_of(marks.row(y) + left, width).find('\1') == kNone;
      };
      int top = first_row;
      int bottom = end_row;
      while (unmarked(top)) ++top;
      while (unmarked(bottom - 1)) --bottom;
      found.push_back({area.x + static_cast<int64_t>(left), area.y + top, width, bottom - top});
    }
  }
}

}  // namespace gpufilter::cpu
