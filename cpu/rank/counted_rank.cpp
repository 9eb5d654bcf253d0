#include "cpu/rank/counted_rank.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "core/kernels/order.h"
#include "cpu/cells/load.h"
#include "cpu/cells/nodata_policy.h"
#include "cpu/cells/store.h"

namespace gpufilter::cpu {
namespace {

constexpr int kSide = SelectionNetwork::kTileSide;

}  // namespace

bool CountedRank::suits(const Pass& pass) {
  constexpr int kMostBytes = 340;
  return pass.source.may_be_invalid() && pass.filter.nodata != NodataPolicy::propagate &&
         pass.window().width * pass.window().height * pass.source_codec.bytes <= kMostBytes;
}

CountedRank::CountedRank(const KernelJob& job, Size largest, const Worker& worker)
    : pass_(*job.pass),
      tiled_(pass_, Ranks::of_any_windows, largest, worker),
      counter_(job, largest, worker) {}

void CountedRank::list_choices() {
  const auto cells = static_cast<int>(pass_.cells);
  for (int count = 0; count <= cells; ++count) {
    const int valid = std::max(count, 1);  // an empty window's keys go unused
    const Quantile at = Quantile::of(pass_.filter.parameters.q, valid);
    percents_.push_back(at.percent);
    const int low = cells - valid + at.rank;
    const int high = at.percent == 0 ? low : low + 1;
    for (int y = 0; y < kSide; ++y) {
      for (int x = 0; x < kSide; ++x) {
        choices_.push_back({tiled_.keys_of(x, y, low), tiled_.keys_of(x, y, high)});
      }
    }
  }
}

double CountedRank::cost(Size size) const {
  // For counting, picking and storing. Only medians are stored by vectors.
  return tiled_.cost(size) + (pass_.filter.parameters.q == 50 ? 0.06 : 0.3);
}

template <class Key>
void CountedRank::store(const Sink& sink, Span span, int tile_row, const int32_t* counts) const {
  constexpr int kMost = kSide * TiledRank::kSlotBytes / sizeof(Key);
  std::array<Key, kMost> low{};
  std::array<Key, kMost> high{};
  const Choice* const row = &choices_[tile_row * kSide];
  int32_t fewest = 1;
  for (size_t i = 0; i < static_cast<size_t>(span.count); ++i) {
    const Choice choice = row[counts[i] * kSide * kSide + i % kSide];
    low[i] = reinterpret_cast<const Key*>(choice.low)[i / kSide];
    high[i] = reinterpret_cast<const Key*>(choice.high)[i / kSide];
    fewest = std::min(fewest, counts[i]);
  }

  // A median lies on a value or halfway between two, so one call serves every count but 0.
  const bool median = pass_.filter.parameters.q == 50;
  if (median) {
    store_between(sink, span, low.data(), high.data(), 50);
    if (fewest > 0) return;
  }
  for (int i = 0; i < span.count; ++i) {
    const int x = span.x + i;
    if ((median && counts[i] > 0) || sink.policy_decides(x, span.y)) continue;
    if (counts[i] == 0) {
      sink.store_invalid(x, span.y);
    } else {
      sink.store_between<uint64_t>(x, span.y, low[i], high[i], percents_[counts[i]]);
    }
  }
}

void CountedRank::fill(const Patch& patch, const Rect& rect) {
  const Matrix<int32_t>& counts = counter_.slide(
      rect, [&](Span span, int32_t* out) { load_presence(patch.source, span, out); });
  bool empty = true;
  for (int row = 0; empty && row < rect.height; ++row) {
    empty = std::reduce(counts.row(row), counts.row(row) + rect.width) == 0;
  }
  if (empty) return store_invalid(patch.sink, rect);
  if (choices_.empty()) list_choices();
  tiled_.select(patch.source, rect, [&](const Rect& part) {
    with_storage(pass_.source.type, [&](auto key) {
      for (int row = 0; row < part.height; ++row) {
        store<decltype(key)>(patch.sink, row_of(part, row), row,
                             &counts(part.x - rect.x, part.y - rect.y + row));
      }
    });
  });
}

}  // namespace gpufilter::cpu
