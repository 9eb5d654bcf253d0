#include "cpu/rank/counted_rank.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <functional>

#include "core/kernels/order.h"
#include "cpu/cells/load.h"
#include "cpu/cells/nodata_policy.h"
#include "cpu/cells/store.h"

namespace gpufilter::cpu {
namespace {

/// Rows are loaded in multiples of this many cells, where the raster has them.
constexpr int64_t kStep = 32;

}  // namespace

CountedRank::CountedRank(const KernelJob& job, const Worker& worker)
    : pass_(*job.pass),
      sink_(job.sink()),
      lanes_(GroupNetwork::lanes(pass_)),
      network_(pass_, Ranks::of_any_windows, {kGroupSide * lanes_ + kStep, kGroupSide}, worker),
      valid_(worker.row<uint8_t>(kGroupSide * lanes_ + kStep + pass_.window.width)),
      valid_above_(worker.matrix<uint16_t>(kGroupSide * lanes_ + kStep + pass_.window.width,
                                           kGroupSide + pass_.window.height)),
      counts_(worker.matrix<uint16_t>(kGroupSide * lanes_, kGroupSide)) {
  if (!worker.arena.measuring()) std::fill_n(valid_above_.data, valid_above_.width, 0);
}

void CountedRank::add(const Patch& patch, const Rect& rect) {
  // A group or two are quicker to load cell by cell than row by row.
  const bool singly = rect.width <= 2 * kGroupSide;
  for (int64_t y = rect.y; y < rect.bottom(); y += kGroupSide) {
    for (int64_t x = rect.x; x < rect.right();) {
      const int groups = singly ? 1 : lanes_ - used_lanes_;
      add_groups(patch.source, Rect{x, y, kGroupSide * groups, kGroupSide}.clipped(rect));
      x += kGroupSide * groups;
    }
  }
}

/// `rect` is one row of groups, and fits the free lanes.
void CountedRank::add_groups(const CellReader& source, const Rect& rect) {
  const Rect padded = pass_.padded(rect);
  const int groups = divide_up<int>(rect.width, kGroupSide);
  if (groups == 1) {
    const auto sum = [above = valid_above_](int x, int y, bool valid) {
      above(x, y + 1) = above(x, y) + valid;
    };
    with_storage(pass_.source.type, [&](auto key) {
      network_.load_lane<decltype(key)>(source, padded, used_lanes_, sum);
    });
  } else {
    // Loading a few more cells is quicker than ending each row one cell at a time.
    Rect loaded = padded;
    loaded.width = std::clamp(source.right - padded.x, padded.width, round_up(padded.width, kStep));
    sum_columns(source, loaded);
    const uint16_t* totals = valid_above_.row(padded.height);
    if (std::all_of(totals, totals + padded.width, std::logical_not{})) {
      return store_invalid(sink_, rect);
    }
    network_.load(source, loaded, used_lanes_, groups);
  }
  count_valid(static_cast<int>(rect.width));
  waiting_.push_back({rect, used_lanes_});
  used_lanes_ += groups;
  if (used_lanes_ == lanes_) flush();
}

/// Fills `valid_above_`.
void CountedRank::sum_columns(const CellReader& source, const Rect& padded) {
  for (int y = 0; y < padded.height; ++y) {
    load_marks(source, row_of(padded, y), kMarkValid, valid_);
    std::transform(valid_, valid_ + padded.width, valid_above_.row(y), valid_above_.row(y + 1),
                   std::plus{});
  }
}

/// Fills `counts_` for the groups that are being added, from `valid_above_`.
void CountedRank::count_valid(int width) {
  using Counts [[gnu::vector_size(16)]] = uint16_t;
  const auto load = [](const uint16_t* from) {
    Counts counts;
    std::memcpy(&counts, from, sizeof counts);
    return counts;
  };
  const ptrdiff_t pitch = valid_above_.pitch;
  const uint16_t* const centre = &valid_above_(pass_.window.radius_x(), pass_.window.radius_y());
  for (int x = 0; x < width; x += sizeof(Counts) / sizeof(uint16_t)) {
    std::array<Counts, kGroupSide> counts{};
    for (const Run& run : pass_.runs) {
      const uint16_t* const top = centre + run.dy * pitch + run.dx + x;
      const uint16_t* const bottom = top + run.length * pitch;
      for (int y = 0; y < kGroupSide; ++y) {
        counts[y] += load(bottom + y * pitch) - load(top + y * pitch);
      }
    }
    for (int y = 0; y < kGroupSide; ++y) {
      std::memcpy(&counts_(kGroupSide * used_lanes_ + x, y), &counts[y], sizeof(Counts));
    }
  }
}

void CountedRank::flush() {
  if (waiting_.empty()) return;
  if (choices_.empty()) list_choices();
  network_.run();
  with_storage(pass_.source.type, [&](auto key) {
    for (const auto& [rect, lane] : waiting_) {
      // A median lies on a value or halfway between two, so a row of them can be stored at once.
      if (pass_.q == 50 && rect.width > kGroupSide) {
        for (int y = 0; y < rect.height; ++y)
          store_medians<decltype(key)>(row_of(rect, y), y, lane);
      } else {
        store_each<decltype(key)>(rect, lane);
      }
    }
  });
  waiting_.clear();
  used_lanes_ = 0;
}

void CountedRank::list_choices() {
  const auto cells = static_cast<int>(pass_.cells);
  for (int count = 0; count <= cells; ++count) {
    const int valid = std::max(count, 1);  // an empty window's keys go unused
    const Quantile at = Quantile::of(pass_.q, valid);
    percents_.push_back(at.percent);
    const int low = cells - valid + at.rank;
    const int high = at.percent == 0 ? low : low + 1;
    for (int y = 0; y < kGroupSide; ++y) {
      for (int x = 0; x < kGroupSide; ++x) {
        choices_.push_back({network_.output(x, y, low), network_.output(x, y, high)});
      }
    }
  }
}

template <class Key>
void CountedRank::store_each(const Rect& rect, int lane) const {
  const auto [left, top, width] = row_of(rect, 0);
  for (int y = 0; y < rect.height; ++y) {
    const uint16_t* const counts = &counts_(kGroupSide * lane, y);
    for (int i = 0; i < width; ++i) {
      if (sink_.policy_decides(left + i, top + y)) continue;
      const int count = counts[i];
      if (count == 0) {
        sink_.store_invalid(left + i, top + y);
        continue;
      }
      const Choice choice = choices_[(count * kGroupSide + y) * kGroupSide + i % kGroupSide];
      const auto key = [&](const std::byte* slot) {
        return reinterpret_cast<const Key*>(slot)[lane + i / kGroupSide];
      };
      sink_.store_between<uint64_t>(left + i, top + y, key(choice.low), key(choice.high),
                                    percents_[count]);
    }
  }
}

template <class Key>
void CountedRank::store_medians(Span span, int group_row, int lane) const {
  constexpr int kMost = kGroupSide * GroupNetwork::kSlotBytes / sizeof(Key);
  std::array<Key, kMost> low;
  std::array<Key, kMost> high;
  const uint16_t* const counts = &counts_(kGroupSide * lane, group_row);
  const Choice* const row = &choices_[group_row * kGroupSide];
  const auto pick = [&](size_t group, size_t x) {
    const size_t i = kGroupSide * group + x;
    const Choice choice = row[size_t{counts[i]} * kGroupSide * kGroupSide + x];
    low[i] = reinterpret_cast<const Key*>(choice.low)[lane + group];
    high[i] = reinterpret_cast<const Key*>(choice.high)[lane + group];
  };
  const size_t whole = span.count / kGroupSide;
  for (size_t group = 0; group < whole; ++group) {
    for (size_t x = 0; x < kGroupSide; ++x) pick(group, x);
  }
  for (int x = 0; x < span.count % kGroupSide; ++x) pick(whole, x);

  store_between(sink_, span, low.data(), high.data(), 50);

  uint16_t any_empty = 0;
  for (int i = 0; i < span.count; ++i) any_empty |= counts[i] == 0 ? 1 : 0;
  for (int i = 0; any_empty != 0 && i < span.count; ++i) {
    const int x = span.x + i;
    if (counts[i] == 0 && !sink_.policy_decides(x, span.y)) sink_.store_invalid(x, span.y);
  }
}

}  // namespace gpufilter::cpu
