// Statistics of values that come one at a time, with NaN for those to leave out.
//
// A fold's state is `kSize` numbers from `start`, of which `add` changes the first `kChanging`.
// `merge` takes in those of a state that has had other values.
#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <type_traits>

#include "core/expression/operations.h"
#include "core/kernels/lanes.h"
#include "core/raster/codec.h"

namespace gpufilter::folds {

template <class Real>
inline constexpr Real kInfinite = std::numeric_limits<Real>::infinity();

/// For a program without a statistic.
struct Once {};

/// For folds that start from zeros, and serve several statistics.
template <int Size>
struct FromZero {
  static constexpr int kSize = Size;
  static constexpr int kChanging = Size;

  Op statistic;

  template <class Real>
  static GPUFILTER_HD std::array<Real, kSize> start() {
    return {};
  }
};

/// Op::mean, `sum` and `count`.
struct Total : FromZero<3> {
  enum : uint8_t { kCount, kSum, kExcess };

  template <class Real>
  static GPUFILTER_HD void add(std::array<Real, kSize>& state, Real value) {
    const bool skip = std::isnan(value);
    add_unless(skip, state[kCount], Real{1});
    if constexpr (sizeof(Real) == sizeof(double)) {
      add_unless(skip, state[kSum], value);
    } else if (!skip) {  // Kahan's way
      const Real term = value - state[kExcess];
      const Real sum = state[kSum] + term;
      state[kExcess] = (sum - state[kSum]) - term;
      state[kSum] = sum;
    }
  }

  template <class Real>
  static GPUFILTER_HD void merge(std::array<Real, kSize>& state,
                                 const std::array<Real, kChanging>& other) {
    unrolled<kSize>([&](int i) { state[i] += other[i]; });
  }

  template <class Real>
  [[nodiscard]] GPUFILTER_HD Real result(const std::array<Real, kSize>& state) const {
    if (statistic == Op::count) return state[kCount];
    if (state[kCount] == 0) return kMissing<Real>;
    // In floats, an infinity soon turns the sum into a NaN.
    if (sizeof(Real) == sizeof(float) && std::isnan(state[kSum])) return kInfinite<Real>;
    return statistic == Op::mean ? state[kSum] / state[kCount] : state[kSum];
  }
};

template <Op Statistic>
struct Extreme {
  static constexpr int kSize = 1;
  static constexpr int kChanging = 1;

  template <class Real>
  static GPUFILTER_HD std::array<Real, kSize> start() {
    return {kMissing<Real>};
  }

  template <class Real>
  static GPUFILTER_HD void add(std::array<Real, kSize>& best, Real value) {
    const bool beats = Statistic == Op::min ? value < best[0] : value > best[0];
    best[0] = beats || std::isnan(best[0]) ? value : best[0];
  }

  template <class Real>
  static GPUFILTER_HD void merge(std::array<Real, kSize>& best,
                                 const std::array<Real, kChanging>& other) {
    add(best, other[0]);
  }

  template <class Real>
  [[nodiscard]] GPUFILTER_HD Real result(const std::array<Real, kSize>& best) const {
    return best[0];
  }
};

/// Op::stddev and `variance`, from sums about the first value.
struct Variation : FromZero<4> {
  enum : uint8_t { kCount, kPivot, kRises, kSquares };

  template <class Real>
  static GPUFILTER_HD void add(std::array<Real, kSize>& state, Real value) {
    const bool skip = std::isnan(value);
    state[kPivot] = state[kCount] == 0 ? value : state[kPivot];
    const Real rise = value - state[kPivot];
    add_unless(skip, state[kCount], Real{1});
    add_unless(skip, state[kRises], rise);
    add_unless(skip, state[kSquares], rise * rise);
  }

  template <class Real>
  static GPUFILTER_HD void merge(std::array<Real, kSize>& state,
                                 const std::array<Real, kChanging>& other) {
    if (other[kCount] == 0) return;
    if (state[kCount] == 0) state[kPivot] = other[kPivot];
    const Real shift = other[kPivot] - state[kPivot];
    state[kSquares] += other[kSquares] + shift * (2 * other[kRises] + other[kCount] * shift);
    state[kRises] += other[kRises] + other[kCount] * shift;
    state[kCount] += other[kCount];
  }

  template <class Real>
  [[nodiscard]] GPUFILTER_HD Real result(const std::array<Real, kSize>& state) const {
    const Real mean = state[kRises] / state[kCount];
    const Real rounded = state[kSquares] / state[kCount] - mean * mean;
    const Real variance = rounded < 0 ? 0 : rounded;
    return statistic == Op::variance ? variance : std::sqrt(variance);
  }
};

/// Keeps no values. Each sweep counts those up to a pivot, and `narrow` then moves one end of the
/// range that holds the median to the nearest value. The pivot halves the range's bit patterns, so
/// there are never more sweeps than bits, and mostly about as many as the count has.
struct Median {
  enum : uint8_t {
    kCount,  ///< up to the pivot
    kBelow,  ///< the greatest of those
    kAbove,  ///< the least of the others
    kChanging,
    kPivot = kChanging,
    kTotal,  ///< NaN before the first sweep
    kLow,
    kHigh,
    kNext,  ///< the value after kHigh if that has the lower middle rank and no more, else NaN
    kSize
  };

  template <class Real>
  static GPUFILTER_HD std::array<Real, kSize> start() {
    constexpr Real kMost = kInfinite<Real>;
    return {0, -kMost, kMost, kMost, kMissing<Real>, -kMost, kMost, kMissing<Real>};
  }

  template <class Real>
  static GPUFILTER_HD void add(std::array<Real, kSize>& state, Real value) {
    const bool within = value <= state[kPivot];
    const Real low = within ? value : state[kBelow];
    const Real high = value > state[kPivot] ? value : state[kAbove];
    add_unless(!within, state[kCount], Real{1});
    state[kBelow] = low > state[kBelow] ? low : state[kBelow];
    state[kAbove] = high < state[kAbove] ? high : state[kAbove];
  }

  template <class Real>
  static GPUFILTER_HD void merge(std::array<Real, kSize>& state,
                                 const std::array<Real, kChanging>& other) {
    state[kCount] += other[kCount];
    state[kBelow] = std::fmax(state[kBelow], other[kBelow]);
    state[kAbove] = std::fmin(state[kAbove], other[kAbove]);
  }

  /// Returns whether it needs another sweep. One more than it needs changes nothing.
  template <class Real>
  static GPUFILTER_HD bool narrow(std::array<Real, kSize>& state) {
    if (std::isnan(state[kTotal])) state[kTotal] = state[kCount];
    if (2 * state[kCount] >= state[kTotal]) {
      state[kHigh] = state[kBelow];
      state[kNext] = 2 * state[kCount] == state[kTotal] ? state[kAbove] : kMissing<Real>;
    } else {
      state[kLow] = state[kAbove];
    }
    state[kCount] = 0;
    state[kBelow] = -kInfinite<Real>;
    state[kAbove] = kInfinite<Real>;
    state[kPivot] = halfway(state[kLow], state[kHigh]);
    return state[kLow] < state[kHigh];
  }

  template <class Real>
  [[nodiscard]] GPUFILTER_HD Real result(const std::array<Real, kSize>& state) const {
    if (state[kTotal] == 0) return kMissing<Real>;
    return std::isnan(state[kNext]) ? state[kHigh] : state[kHigh] / 2 + state[kNext] / 2;
  }

 private:
  /// In the order of all floating-point numbers, rounded down.
  template <class Real>
  static GPUFILTER_HD Real halfway(Real low, Real high) {
    using Bits = std::conditional_t<sizeof(Real) == sizeof(float), int32_t, int64_t>;
    const auto place = [](Real value) {
      const auto size = std::bit_cast<Bits>(std::fabs(value));
      return value < 0 ? -size : size;
    };
    const Bits middle = (place(low) & place(high)) + ((place(low) ^ place(high)) >> 1);
    return middle < 0 ? -std::bit_cast<Real>(-middle) : std::bit_cast<Real>(middle);
  }
};

/// Calls `use` with the fold for a program's statistic.
template <class Use>
void with_fold(std::optional<Op> statistic, const Use& use) {
  if (!statistic) return use(Once{});
  if (statistic == Op::min) return use(Extreme<Op::min>{});
  if (statistic == Op::max) return use(Extreme<Op::max>{});
  if (statistic == Op::median) return use(Median{});
  if (statistic == Op::stddev || statistic == Op::variance) return use(Variation{{*statistic}});
  use(Total{{*statistic}});
}

}  // namespace gpufilter::folds
