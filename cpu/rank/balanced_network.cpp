#include "cpu/rank/balanced_network.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <type_traits>

#include "core/kernels/median_network.h"
#include "cpu/rank/median_network.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/rank/balanced_network.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// After highway.h, which picks the target.
#include "cpu/rank/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gpufilter::cpu::HWY_NAMESPACE {
namespace {

/// Replaces the missing keys. A cell of `turns` is what the next missing cell from its row down
/// stands in as: no bits, or all.
template <class Key>
void stand_in(Size padded, const BalancedPlanes<Key>& planes) {
  const int width = round_up<int>(padded.width, HWY_MAX_BYTES);
  std::fill_n(planes.turns.data, width, 0);
  for (int y = 0; y < padded.height; ++y) {
    const uint8_t* HWY_RESTRICT missing = planes.missing.row(y);
    const Key* HWY_RESTRICT turns = planes.turns.row(y);
    Key* HWY_RESTRICT next_turns = planes.turns.row(y + 1);
    Key* HWY_RESTRICT keys = planes.keys.row(y);
#pragma GCC ivdep
    for (int x = 0; x < width; ++x) {
      const auto all = static_cast<Key>(-missing[x]);
      keys[x] = (keys[x] & ~all) | (turns[x] & all);
      next_turns[x] = turns[x] ^ all;
    }
  }
}

/// Walks down a vector of columns of windows, two rows at a time, as Networks::Column does.
template <class Key, size_t Side>
class BalancedColumn {
 public:
  using Signed = typename Lanes<std::make_signed_t<Key>>::Value;

  BalancedColumn(const BalancedPlanes<Key>& planes, int x) : planes_(planes), x_(x) {}

  /// Returns all bits in the lanes where a window got the lowest key and the highest.
  Signed walk(int height) const {
    std::array<Row, kPairs> tops{};
    std::array<Values<2 * Side>, kPairs> pairs{};
    tops[0] = sorted_row(0);
    GPUFILTER_UNROLL
    for (size_t i = 1; i < kPairs; ++i) {
      tops[i] = sorted_row(2 * i);
      pairs[i - 1] = Net::merge(sorted_row(2 * i - 1), tops[i]);
    }
    Row last = sorted_row(Side - 2);
    Value widest{};
    for (int y = 0; y < height; y += 2) {
      const Row upper = sorted_row(y + Side - 1);
      pairs[kPairs - 1] = Net::merge(last, upper);
      last = sorted_row(y + Side);
      const auto shared =
          Net::template pick<kFirstShared, kShared, 1>(Net::template merge_pairs<0, kPairs>(pairs));
      widest = Lanes<Key>::max(widest, choose(y, Net::merge(shared, tops[0])));
      const Value gap = choose(y + 1, Net::merge(shared, last));
      if (y + 1 < height) widest = Lanes<Key>::max(widest, gap);
      if constexpr (kPairs > 1) {
        GPUFILTER_UNROLL
        for (size_t i = 0; i + 1 < kPairs; ++i) {
          tops[i] = tops[i + 1];
          pairs[i] = pairs[i + 1];
        }
      }
      tops[kPairs - 1] = upper;
    }
    return ~widest == 0;
  }

 private:
  using Net = Networks<Lanes<Key>>;
  using Value = typename Net::Value;
  template <size_t N>
  using Values = typename Net::template Values<N>;
  using Row = Values<Side>;

  static constexpr size_t kPairs = Side / 2;
  /// The ranks that the middle values can have.
  static constexpr size_t kFirstRank = Side * Side / 2 - (Side + 1) / 2;
  static constexpr size_t kLastRank = kFirstRank + Side + 1;
  /// The values that can have those ranks, of the rows that two windows share.
  static constexpr size_t kFirstShared = std::max(kFirstRank, Side) - Side;
  static constexpr size_t kShared = std::min(kLastRank + 1, Side*(Side - 1)) - kFirstShared;

  template <class Vector>
  static Vector load(const Key* from) {
    Vector value;
    std::memcpy(&value, from, sizeof value);
    return value;
  }

  [[nodiscard]] Row sorted_row(int y) const {
    Row row;
    for (size_t i = 0; i < Side; ++i) row[i] = load<Value>(&planes_.keys(x_, y) + i);
    return Net::sort(row);
  }

  /// Stores the middle values of the windows in row `y`, and returns how far apart they are.
  Value choose(int y, const Values<kShared + Side>& sorted) const {
    // In half ranks from kFirstRank. Each low stand-in moves the median up by one, and each high
    // one down. They cancel in pairs, so a column's turns above and below it tell the rest.
    Signed place = Signed{} + static_cast<int8_t>(Side + 1);
    for (size_t i = 0; i < Side; ++i) {
      place +=
          load<Signed>(&planes_.turns(x_, y) + i) - load<Signed>(&planes_.turns(x_, y + Side) + i);
    }
    constexpr size_t kFirst = kFirstRank - kFirstShared;
    Value low = sorted[kFirst];
    Value high = sorted[kFirst + 1];
    GPUFILTER_UNROLL
    for (size_t i = 1; i <= Side; ++i) {
      low = place > static_cast<int8_t>(2 * i - 1) ? sorted[kFirst + i] : low;
      high = place > static_cast<int8_t>(2 * i) ? sorted[kFirst + i + 1] : high;
    }
    std::memcpy(&planes_.low(x_, y), &low, sizeof low);
    std::memcpy(&planes_.high(x_, y), &high, sizeof high);
    return high - low;
  }

  BalancedPlanes<Key> planes_;
  int x_;
};

template <class Key, size_t Side>
HWY_FLATTEN bool middles_of(Size results, const BalancedPlanes<Key>& planes) {
  using Column = BalancedColumn<Key, Side>;
  constexpr int kLanes = Lanes<Key>::kCount;
  typename Column::Signed lanes{};
  for (int i = 0; i < kLanes; ++i) lanes[i] = i;
  typename Column::Signed empty{};
  for (int x = 0; x < results.width; x += kLanes) {
    const auto wanted = static_cast<int8_t>(std::min<int>(results.width - x, kLanes));
    empty |= Column(planes, x).walk(results.height) & (lanes < wanted);
  }
  bool any = false;
  for (int i = 0; i < kLanes; ++i) any |= empty[i] != 0;
  return any;
}

template <class Key>
bool balanced_middles(int side, Size results, const BalancedPlanes<Key>& planes) {
  stand_in({results.width + side - 1, results.height + side - 1}, planes);
  if (side == 3) return middles_of<Key, 3>(results, planes);
  if (side == 5) return middles_of<Key, 5>(results, planes);
  return middles_of<Key, kLargestNetworkSide>(results, planes);
}

}  // namespace
}  // namespace gpufilter::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "cpu/dispatch.h"

namespace gpufilter::cpu {

template <class Key>
bool balanced_middles(int side, Size results, const BalancedPlanes<Key>& planes) {
  return GPUFILTER_BEST(balanced_middles<Key>)(side, results, planes);
}

template bool balanced_middles(int, Size, const BalancedPlanes<uint8_t>&);
template bool balanced_middles(int, Size, const BalancedPlanes<uint16_t>&);
template bool balanced_middles(int, Size, const BalancedPlanes<uint32_t>&);

}  // namespace gpufilter::cpu
#endif
