// Measure::spread, for any kernel that can find a window's value of a given rank.
//
// The half of the cells that lies nearest the median is a run of ranks, so a search for where that
// run starts needs only a few of the values.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "core/kernels/finish.h"

namespace gpufilter {

/// The ranks that `find_spread` asks for lie near one of three, and it says which.
inline constexpr int kSpreadFinders = 3;

/// An Order says what the values of a rank are. This one's are keys.
template <class Distance>
struct KeyOrder {
  using Real = Distance;
  using Value = uint64_t;

  /// In stored units. Integers subtract before they lose any bits.
  static GPUFILTER_HD Real gap(const Codec& codec, Value lower, Value higher) {
    if (!codec.floating || lower == higher) return static_cast<Real>(higher - lower);
    return std::abs(codec.raw<Real>(codec.bits_of_key(higher)) -
                    codec.raw<Real>(codec.bits_of_key(lower)));
  }
  static GPUFILTER_HD Value centre(const CellReader& source, int x, int y) {
    return source.codec.key(source.inside<uint64_t>(x, y).bits);
  }
  static GPUFILTER_HD uint64_t key(const Codec& /*codec*/, Value value) { return value; }
};

template <class Order>
struct FoundSpread {
  using Real = typename Order::Real;
  using Value = typename Order::Value;

  Value low = 0;  ///< the median lies halfway between these
  Value high = 0;
  Real half_gap = 0;
  Real median_distance = 0;
  int start = 0;  ///< the first rank of the nearest half

  [[nodiscard]] GPUFILTER_HD Real below(const Codec& codec, Value value) const {
    return Order::gap(codec, value, low) + half_gap;
  }
  [[nodiscard]] GPUFILTER_HD Real above(const Codec& codec, Value value) const {
    return Order::gap(codec, high, value) + half_gap;
  }

  /// For a cell that the nodata policy doesn't decide.
  GPUFILTER_HD void store(const Output& output, int x, int y) const {
    const Sink& sink = output.sink;
    const Codec& codec = sink.centre.codec;
    const auto step = static_cast<Real>(std::abs(codec.scaling.factor));
    with_formula<Measure::spread>(output.formula, [&]<class Type>(const Type& formula) {
      Spread<Real> window{.median = median_distance * step};
      if constexpr (kNeedsCentre<Type>) {
        window.centre = distance(codec, Order::centre(sink.centre, x, y)) * step;
      }
      const auto result = formula(window);
      if constexpr (std::is_same_v<decltype(result), const Real>) {
        sink.store(x, y, result);
      } else if (result.takes_median) {
        const uint64_t one = Order::key(codec, low);
        const uint64_t other = Order::key(codec, high);
        sink.store_between(x, y, std::min(one, other), std::max(one, other), 50);
      } else {
        sink.store_source(x, y, sink.centre.template inside<uint64_t>(x, y).bits);
      }
    });
  }

 private:
  /// Of a value that may not be among the window's.
  [[nodiscard]] GPUFILTER_HD Real distance(const Codec& codec, Value value) const {
    if (value <= low) return below(codec, value);
    return value >= high ? above(codec, value) : std::abs(Order::gap(codec, low, value) - half_gap);
  }
};

/// Of `n` cells, at least 1. `value_at(finder, rank)` gives one, where `finder` is a constant below
/// kSpreadFinders. The search is quickest if the nearest half starts near `guess`, which may be
/// -1 for none.
template <class Order, class ValueAt>
GPUFILTER_HD FoundSpread<Order> find_spread(const Codec& codec, int n, int guess,
                                            const ValueAt& value_at) {
  using Real = typename Order::Real;
  constexpr std::integral_constant<int, 1> kMiddle;
  FoundSpread<Order> found{.low = value_at(kMiddle, (n - 1) / 2)};
  found.high = n % 2 == 0 ? value_at(kMiddle, n / 2) : found.low;
  found.half_gap = Order::gap(codec, found.low, found.high) / 2;
  const auto below = [&](int rank) {
    return found.below(codec, value_at(std::integral_constant<int, 0>{}, rank));
  };
  const auto above = [&](int rank) {
    return found.above(codec, value_at(std::integral_constant<int, 2>{}, rank));
  };

  // A run moves up while its first cell is farther than the one after its last. The probes on
  // either side of where it stops give the distances at its ends, and those just beyond them.
  const int length = (n + 1) / 2;
  Real first = found.half_gap;
  Real last = found.half_gap;
  Real before = std::numeric_limits<Real>::infinity();
  Real after = before;
  for (int end = n / 2, stride = 1; found.start < end; stride = std::min(2 * stride, n)) {
    if (guess < found.start || guess >= end) guess = (found.start + end) / 2;
    const Real leaving = below(guess);
    const Real joining = above(guess + length);
    if (leaving > joining) {
      before = leaving;
      last = joining;
      found.start = guess + 1;
      guess += stride;
    } else {
      first = leaving;
      after = joining;
      end = guess;
      guess -= stride;
    }
  }
  const Real farthest = std::max(first, last);
  found.median_distance = n % 2 == 0 ? farthest / 2 + std::min(before, after) / 2 : farthest;
  return found;
}

}  // namespace gpufilter
