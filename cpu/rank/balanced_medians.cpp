#include "cpu/rank/balanced_medians.h"

#include <algorithm>
#include <functional>
#include <limits>

#include "cpu/cells/load.h"
#include "cpu/cells/nodata_policy.h"
#include "cpu/cells/store.h"
#include "cpu/rank/balanced_network.h"
#include "cpu/rank/median_network.h"

namespace gpufilter::cpu {

template <class Key>
BalancedMedians<Key>::BalancedMedians(const KernelJob& job, Size largest, const Worker& worker)
    : job_(job), unchecked_(job.source) {
  unchecked_.may_be_invalid = false;
  // Rows of this length keep all the planes in the second-level cache.
  constexpr int64_t kRowBytes = 2048;
  const int64_t width =
      std::max(std::min<int64_t>(largest.width, kRowBytes / sizeof(Key)), largest.height);
  const Rect padded = job.pass->padded({0, 0, width, largest.height + 1});
  keys_ = worker.matrix<Key>(padded.width, padded.height);
  missing_ = worker.matrix<uint8_t>(padded.width, padded.height);
  turns_ = worker.matrix<Key>(padded.width, padded.height + 1);
  low_ = worker.matrix<Key>(width, largest.height + 1);
  high_ = worker.matrix<Key>(width, largest.height + 1);
  empty_ = worker.matrix<uint8_t>(padded.width, 2);
}

template <class Key>
void BalancedMedians<Key>::fill(const Rect& rect) const {
  if (rect.empty()) return;
  if (rect.width <= kLargestNetworkSide / 2 && rect.width < rect.height) return fill_turned(rect);
  for_each_piece(rect, {low_.width, rect.height}, [&](const Rect& piece) { fill_piece(piece); });
}

template <class Key>
void BalancedMedians<Key>::fill_piece(const Rect& rect) const {
  const Rect padded = job_.pass->padded(rect);
  for (int row = 0; row < padded.height; ++row) {
    load_keys<Key>(unchecked_, row_of(padded, row), 0, keys_.row(row));
    load_marks(job_.source, row_of(padded, row), kMarkMissing, missing_.row(row));
  }
  const bool any_empty = find_middles(rect.size());
  // The centres are marked already, which spares the nodata policy a test of each.
  Sink sink = job_.sink();
  const bool drops_centres =
      sink.needs_valid_centre() && sink.centre.may_be_invalid && job_.own_centres;
  if (drops_centres) sink.centre.may_be_invalid = false;
  const int radius = job_.pass->window.radius_x();
  for (int row = 0; row < rect.height; ++row) {
    const Span span = row_of(rect, row);
    const uint8_t* const empty = any_empty ? find_empty(row, span.count) : nullptr;
    if (any_empty) {
      // The stand-ins' mean is often nodata or NaN, which are slow to store. This key seldom is.
      const auto ordinary = [](int /*i*/) -> Key { return std::numeric_limits<Key>::max() / 3; };
      overwrite(empty, span.count, low_.row(row), ordinary);
      overwrite(empty, span.count, high_.row(row), ordinary);
    }
    store_between(sink, span, low_.row(row), high_.row(row), 50);
    if (drops_centres) {
      store_invalid(sink, span, &missing_(radius, row + radius));
    } else if (any_empty) {
      store_invalid(sink, span, empty);
    }
  }
}

/// A strip down the raster's border is turned on its side, so that its windows fill the vectors.
template <class Key>
void BalancedMedians<Key>::fill_turned(const Rect& rect) const {
  const Rect padded = job_.pass->padded(rect);
  // A copy, which the compiler knows that no store changes.
  CellReader source = job_.source;
  source.codec.bytes = sizeof(Key);
  const auto [left, top, width] = row_of(padded, 0);
  const auto height = static_cast<int>(padded.height);
  for (int x = 0; x < width; ++x) {
    Key* const keys = keys_.row(x);
    uint8_t* const missing = missing_.row(x);
    for (int y = 0; y < height; ++y) {
      const auto cell = source.at<uint32_t>(left + x, top + y);
      keys[y] = source.codec.key(static_cast<Key>(cell.bits));
      missing[y] = cell.valid ? 0 : 1;
    }
  }
  const bool any_empty = find_middles({rect.height, rect.width});
  const Sink& sink = job_.sink();
  for (int row = 0; row < rect.width; ++row) {
    const uint8_t* const empty = any_empty ? find_empty(row, rect.height) : nullptr;
    for (int i = 0; i < rect.height; ++i) {
      const auto x = static_cast<int>(rect.x + row);
      const auto y = static_cast<int>(rect.y + i);
      if (sink.policy_decides(x, y)) continue;
      if (any_empty && empty[i] != 0) {
        sink.store_invalid(x, y);
      } else {
        sink.store_between<uint64_t>(x, y, low_(i, row), high_(i, row), 50);
      }
    }
  }
}

/// Returns false only if no window is empty.
template <class Key>
bool BalancedMedians<Key>::find_middles(Size results) const {
  return balanced_middles<Key>(job_.pass->window.width, results,
                               {keys_, missing_, turns_, low_, high_});
}

/// 1 for each window of a row that has no valid cell, and 0 for the others.
template <class Key>
const uint8_t* BalancedMedians<Key>::find_empty(int row, int width) const {
  const int side = job_.pass->window.width;
  const auto all_of = [side](const uint8_t* first, ptrdiff_t stride, int count, uint8_t* out) {
    std::copy_n(first, count, out);
    for (int i = 1; i < side; ++i) {
      std::transform(out, out + count, first + i * stride, out, std::bit_and{});
    }
  };
  all_of(missing_.row(row), missing_.pitch, width + side - 1, empty_.row(0));
  all_of(empty_.row(0), 1, width, empty_.row(1));
  return empty_.row(1);
}

template class BalancedMedians<uint8_t>;
template class BalancedMedians<uint16_t>;
template class BalancedMedians<uint32_t>;

}  // namespace gpufilter::cpu
