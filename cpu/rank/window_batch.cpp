#include "cpu/rank/window_batch.h"

#include <algorithm>
#include <span>
#include <type_traits>
#include <utility>

#include "core/kernels/order.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/rank/window_batch.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gpufilter::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Turns each lane's cells into sorted keys, the missing ones last, and counts the others.
void sort_lanes(const CellReader& source, std::span<const WindowBatch::Exchange> network,
                std::span<WindowBatch::Lanes> cells, const WindowBatch::Lanes* HWY_RESTRICT present,
                int used, WindowBatch::Lanes& counts) {
  constexpr hn::ScalableTag<uint32_t> kTag;
  constexpr int kStep = hn::MaxLanes(kTag);
  const int lanes = round_up(used, kStep);
  const Codec codec = source.codec;
  WindowBatch::Lanes valid_cells{};
  for (size_t cell = 0; cell < cells.size(); ++cell) {
    for (int lane = 0; lane < lanes; ++lane) {
      const uint32_t bits = cells[cell][lane];
      const uint32_t valid = present[cell][lane] & (codec.is_valid(bits) ? 1 : 0);
      cells[cell][lane] = codec.key(bits) | (valid - 1);
      valid_cells[lane] += valid;
    }
  }
  counts = valid_cells;

  for (const WindowBatch::Exchange& exchange : network) {
    uint32_t* const low = cells[exchange.low].data();
    uint32_t* const high = cells[exchange.high].data();
    for (int lane = 0; lane < lanes; lane += kStep) {
      const auto a = hn::Load(kTag, low + lane);
      const auto b = hn::Load(kTag, high + lane);
      hn::Store(hn::Min(a, b), kTag, low + lane);
      hn::Store(hn::Max(a, b), kTag, high + lane);
    }
  }
}

}  // namespace
}  // namespace gpufilter::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gpufilter::cpu {

HWY_EXPORT(sort_lanes);

/// The network is Batcher's odd-even merge sort. It is a table because, compiled for each size and
/// target, it would be long in the build and no faster: its values don't fit the registers.
WindowBatch::WindowBatch(int side) : side_(side) {
  const int count = side * side;
  for (int sorted = 1; sorted < count; sorted *= 2) {
    for (int gap = sorted; gap > 0; gap /= 2) {
      for (int first = gap % sorted; first + gap < count; first += 2 * gap) {
        for (int low = first; low < std::min(first + gap, count - gap); ++low) {
          if (low / (2 * sorted) == (low + gap) / (2 * sorted))
            network_.push_back({low, low + gap});
        }
      }
    }
  }
}

template <class Storage, class Count>
void WindowBatch::gather(const CellReader& source, int left, int top, Count count, int64_t step) {
  const int side = side_;
  const int lane = used_;
  const bool folds = source.folds();
  // Where a row or column comes from, and whether it stands for a cell at all.
  const auto locate = [&](int position, int begin, int end) {
    if (position >= begin && position < end) return std::pair{position, 1U};
    return folds ? std::pair{source.fold(position, begin, end), 1U} : std::pair{begin, 0U};
  };
  std::array<std::pair<int, uint32_t>, kLargestNetworkSide> columns;
  for (int i = 0; i < side; ++i) columns[i] = locate(left + i, source.left, source.right);
  for (int j = 0; j < side; ++j) {
    const auto [y, row_present] = locate(top + j, source.top, source.bottom);
    const Storage* const row = source.row<Storage>(y);
    const uint8_t* const mask = source.mask != nullptr ? source.mask + y * source.pitch : nullptr;
    for (int i = 0; i < side; ++i) {
      const auto [x, column_present] = columns[i];
      uint32_t* const HWY_RESTRICT cells = &cells_[j * side + i][lane];
      uint32_t* const HWY_RESTRICT present = &present_[j * side + i][lane];
      const uint32_t inside = row_present & column_present;
      for (int k = 0; k < count; ++k) present[k] = inside;
      if (inside == 0) continue;
      for (int k = 0; k < count; ++k) cells[k] = row[x + k * step];
      for (int k = 0; mask != nullptr && k < count; ++k) present[k] = mask[x + k * step] != 0;
    }
  }
}

template <class Count>
void WindowBatch::take(const Patch& patch, int x, int y, Count count, bool down) {
  with_storage(patch.source.codec.type, [&](auto cell) {
    if constexpr (sizeof cell <= 4) {
      gather<decltype(cell)>(patch.source, x - side_ / 2, y - side_ / 2, count,
                             down ? patch.source.pitch : 1);
    }
  });
  for (int k = 0; k < count; ++k, ++used_) {
    x_[used_] = down ? x : x + k;
    y_[used_] = down ? y + k : y;
  }
  if (used_ == kLanes) finish(patch);
}

void WindowBatch::add(const Patch& patch, int x, int y) {
  take(patch, x, y, std::integral_constant<int, 1>{}, false);
}

void WindowBatch::add_line(const Patch& patch, const Rect& line) {
  const bool down = line.height > 1;
  for (int done = 0, count = 0; done < line.area(); done += count) {
    count = std::min<int>(line.area() - done, kLanes - used_);
    take(patch, line.x + (down ? 0 : done), line.y + (down ? done : 0), count, down);
  }
}

void WindowBatch::finish(const Patch& patch) {
  if (used_ == 0) return;
  Lanes counts;
  HWY_DYNAMIC_DISPATCH(sort_lanes)(patch.source, network_, std::span(cells_).first(side_ * side_),
                                   present_.data(), used_, counts);
  for (int lane = 0; lane < used_; ++lane) {
    if (patch.sink.policy_decides(x_[lane], y_[lane])) continue;
    const auto count = static_cast<int>(counts[lane]);
    if (count == 0) {
      patch.sink.store_invalid(x_[lane], y_[lane]);
      continue;
    }
    const Quantile at = Quantile::of(50, count);
    patch.sink.store_between(x_[lane], y_[lane], cells_[at.rank][lane], cells_[count / 2][lane],
                             at.percent);
  }
  used_ = 0;
}

}  // namespace gpufilter::cpu
#endif
