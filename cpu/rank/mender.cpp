#include "cpu/rank/mender.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <string_view>

#include "cpu/cells/load.h"

namespace gpufilter::cpu {
namespace {

/// Sliding over one cell costs as much as the batch spends on this many cells of a window.
constexpr double kCellsPerSlide = 12;

}  // namespace

Mender::Mender(const KernelJob& job, Size largest, const Worker& worker)
    : pass_(*job.pass),
      finder_(job, largest, worker),
      batch_(pass_.window().width),
      unsettled_(worker.row<uint8_t>(largest.width)) {
  const Size piece{std::min(largest.width, TiledRank::run_width(pass_)), largest.height};
  if (CountedRank::suits(pass_)) counted_.emplace(job, piece, worker);
}

void Mender::mend_invalid(const Patch& patch, const Rect& area) {
  const NodataPolicy policy = pass_.filter.nodata;
  if (area.empty() || policy == NodataPolicy::propagate) return;
  const auto& spoilt = finder_.slide(
      area, [&](Span span, uint8_t* out) { load_marks(patch.source, span, kMarkMissing, out); });
  for (int row = 0; row < area.height && policy != NodataPolicy::fill; ++row) {
    load_marks(patch.source, row_of(area, row),
               policy == NodataPolicy::holes ? kMarkMissing : kMarkValid, unsettled_);
    std::transform(unsettled_, unsettled_ + area.width, spoilt.row(row), spoilt.row(row),
                   std::bit_and{});
  }

  for_each_piece(area, {TiledRank::run_width(pass_), area.height}, [&](const Rect& piece) {
    const auto marks = [&](int row) { return &spoilt(piece.x - area.x, row); };
    int count = 0;
    for (int row = 0; row < piece.height; ++row)
      count = std::accumulate(marks(row), marks(row) + piece.width, count);
    if (count == 0) return;
    const double slides = static_cast<double>(count * pass_.cells) / kCellsPerSlide;
    if (counted_ && slides > counted_->cost(piece.size()) * static_cast<double>(piece.area())) {
      return counted_->fill(patch, piece);
    }
    for (int row = 0; row < piece.height; ++row) {
      const std::string_view line = line_of(marks(row), piece.width);
      for (size_t i = 0; (i = line.find('\1', i)) != std::string_view::npos; ++i) {
        batch_.add(patch, piece.x + static_cast<int64_t>(i), piece.y + row);
      }
    }
  });
}

void Mender::mend_border(const Patch& patch, const Rect& inner) {
  const Rect& rect = patch.rect;
  const auto for_outer_columns = [&](const auto& visit) {
    for (int64_t x = rect.x; x < inner.x; ++x) visit(x);
    for (int64_t x = inner.right(); x < rect.right(); ++x) visit(x);
  };
  for_outer_columns([&](int64_t x) { batch_.add_line(patch, {x, inner.y, 1, inner.height}); });
  for (int64_t y = rect.y; y < rect.bottom(); ++y) {
    if (y >= inner.y && y < inner.bottom()) continue;
    batch_.add_line(patch, {inner.x, y, inner.width, 1});
    for_outer_columns([&](int64_t x) { batch_.add(patch, x, y); });
  }
}

void Mender::mend(const Patch& patch, const Rect& inner) {
  mend_invalid(patch, patch.near_invalid.clipped(inner));
  mend_border(patch, inner);
  batch_.finish(patch);
}

}  // namespace gpufilter::cpu
