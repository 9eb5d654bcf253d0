#include "cpu/cells/stretches.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <string_view>

#include "cpu/cells/load.h"

namespace gpufilter::cpu {
namespace {

constexpr auto kAll = static_cast<uint8_t>(Coverage::all);
constexpr auto kNone = static_cast<uint8_t>(Coverage::none);

/// Columns are judged this many at a time.
constexpr int64_t kStep = 32;
/// Between mixed stretches, a narrower one would save less than it costs to start each row again.
constexpr int kNarrowestBytes = 512;

}  // namespace

Stretches::Stretches(const KernelJob& job, Size largest, const Worker& worker)
    : job_(job),
      narrowest_(kNarrowestBytes / job.source.codec.bytes),
      marks_(worker.row<uint8_t>(largest.width + job.pass->window.width)),
      columns_(worker.row<uint8_t>(largest.width + job.pass->window.width)) {}

const std::vector<Stretch>& Stretches::of(const Rect& rect) {
  const Rect inner = inner_part(rect, job_.pass->window, job_.source);
  if (inner.empty()) return found_ = {{rect}};
  find_columns(inner);
  const auto [above, below, left, right] = strips_around(inner, rect);
  if (Stretch& first = found_.front(); first.coverage == Coverage::mixed) {
    first.rect = left.joined(first.rect);
  } else if (!left.empty()) {
    found_.insert(found_.begin(), {left});
  }
  if (!right.empty()) append({right});
  for (const Rect& strip : {above, below}) {
    if (!strip.empty()) found_.push_back({strip});
  }
  return found_;
}

void Stretches::find_columns(const Rect& inner) {
  const Rect padded = job_.pass->padded(inner);
  uint8_t in_all_columns = 0;
  int marked_rows = 0;
  for (int row = 0; row < padded.height; ++row) {
    const Span span = row_of(padded, row);
    if (!any_invalid(job_.source, span)) {
      in_all_columns = kAll;
      continue;
    }
    load_marks(job_.source, span, {kAll, kNone}, marked_rows == 0 ? columns_ : marks_);
    if (++marked_rows == 1) continue;
    std::transform(marks_, marks_ + span.count, columns_, columns_, std::bit_or{});
    // Among scattered voids, the first few rows settle it.
    if (marked_rows == 2 && mixed_throughout(span.count)) {
      found_ = {{inner}};
      return;
    }
  }
  if (marked_rows == 0) {
    found_ = {{inner, Coverage::all}};
  } else {
    join_columns(inner, in_all_columns);
  }
}

/// Whether the columns so far leave no room for a stretch of another kind.
bool Stretches::mixed_throughout(int width) const {
  const int half = narrowest_ / 2;
  const std::string_view line = line_of(columns_, width);
  for (int x = 0; x < width; x += half) {
    const std::string_view part = line.substr(std::min(x, std::max(width - half, 0)), half);
    if (part.find(static_cast<char>(Coverage::mixed)) == std::string_view::npos) return false;
  }
  return true;
}

void Stretches::join_columns(const Rect& inner, uint8_t in_all_columns) {
  found_.clear();
  for_each_piece(inner, {kStep, inner.height}, [&](const Rect& part) {
    const uint8_t* const first = columns_ + (part.x - inner.x);
    const uint8_t seen = std::accumulate(first, first + job_.pass->padded(part).width,
                                         in_all_columns, std::bit_or<uint8_t>{});
    append({part, static_cast<Coverage>(seen)});
  });
  if (found_.size() > 1 && found_.back().rect.width < narrowest_) {
    const Rect last = found_.back().rect;
    found_.pop_back();
    append({last});
  }
}

/// Adds a stretch at the right of the others.
void Stretches::append(const Stretch& stretch) {
  Rect rect = stretch.rect;
  const auto joins = [&](const Stretch& before) {
    return before.coverage == stretch.coverage ||
           (stretch.coverage == Coverage::mixed && before.rect.width < narrowest_);
  };
  for (; !found_.empty() && joins(found_.back()); found_.pop_back()) {
    rect = rect.joined(found_.back().rect);
  }
  found_.push_back({rect, stretch.coverage});
}

}  // namespace gpufilter::cpu
