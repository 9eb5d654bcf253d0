// A pass whose window varies with latitude, as runs of rows that each have one window.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "core/plan/pass.h"

namespace gpufilter {

/// Thread-safe.
class Zones {
 public:
  /// For a pass that is not yet prepared, and its `by_row`.
  Zones(Pass pass, Sizing sizing);

  /// The prepared pass of the zone that holds that row.
  [[nodiscard]] Pass at(int64_t row) const;

  /// The first row after `row` with another window, or else `limit`.
  [[nodiscard]] int64_t end_of(int64_t row, int64_t limit) const;

  /// `rect` with the farthest reach of its rows' windows around it.
  [[nodiscard]] Rect padded(const Rect& rect) const;

 private:
  static constexpr int kRows = 32;

  /// A bit for each of the kRows rows of that group, set where the row above has another window.
  [[nodiscard]] uint32_t starts_in(int64_t group) const;

  Pass pass_;
  Sizing sizing_;
  /// Each piece of a row of batches asks again, so answers are kept, below their group's number
  /// + 1.
  mutable std::array<std::atomic<uint64_t>, 256> known_starts_{};
};

/// Calls `visit(pass, part)` for each part of `rect` that has one window.
template <class Visit>
void for_each_zone(const Pass& pass, const Rect& rect, const Visit& visit) {
  if (!pass.zones) return visit(pass, rect);
  for (int64_t row = rect.y, end = 0; row < rect.bottom(); row = end) {
    end = pass.zones->end_of(row, rect.bottom());
    visit(pass.zones->at(row), Rect{rect.x, row, rect.width, end - row});
  }
}

}  // namespace gpufilter
