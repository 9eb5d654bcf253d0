// Reduces a run of rows for eight neighbouring windows at once, in O(log length) steps.
//
// The windows share all but seven rows at either end. The shared middle is reduced once, from a
// pyramid of totals if it is long; the ends are a running suffix and prefix. Groups and totals are
// aligned to the raster, not the tile, so floats add up in one order however the raster is cut.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <type_traits>

#include "core/raster/matrix.h"
#include "core/system/portable.h"

namespace gpufilter {

inline constexpr int kGroup = 8;

/// Columns, cut into groups of kGroup rows. The first group starts `lead` rows above row 0, on a
/// multiple of kGroup in the raster.
struct ColumnGroups {
  int columns = 0;
  int rows = 0;
  int lead = 0;

  [[nodiscard]] GPUFILTER_HD int count() const { return (rows + lead + kGroup - 1) / kGroup; }
};

/// a·b + c, rounded alike wherever it is compiled in. The CPU's library call would be slow.
template <class Real>
GPUFILTER_HD Real fused(Real a, Real b, Real c) {
#ifdef __CUDA_ARCH__
  return std::fma(a, b, c);
#else
  return a * b + c;
#endif
}

/// About 1/n, or 1 for no cells.
template <class Real>
GPUFILTER_HD Real share_of(Real n) {
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(Real) == sizeof(float)) {
    float inverse = 0;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(fmaxf(n, 1)));
    return inverse;
  }
#endif
  return 1 / std::max<Real>(n, 1);
}

/// `state` with one more of the Monoid's Cells or States.
template <class Monoid, class Element>
GPUFILTER_HD typename Monoid::State with(const typename Monoid::State& state, const Element& more) {
  if constexpr (std::is_same_v<Element, typename Monoid::State>) {
    return Monoid::combine(state, more);
  } else if constexpr (requires { Monoid::add(state, more); }) {
    return Monoid::add(state, more);
  } else {
    return Monoid::combine(state, Monoid::lift(more));
  }
}

template <class Monoid>
concept Settles = requires(typename Monoid::State state) { Monoid::settle(state); };

template <class Monoid>
GPUFILTER_HD typename Monoid::State settled(const typename Monoid::State& state) {
  if constexpr (Settles<Monoid>) {
    return Monoid::settle(state);
  } else {
    return state;
  }
}

/// Columns of `Element`, which is the Monoid's Cell or State. `Rows` reads like a Matrix.
template <class Monoid, class Element, class Rows = Matrix<Element>>
struct Columns {
  using State = typename Monoid::State;
  static constexpr int kMostLevels = 5;  ///< each level totals four rows of the one below
  static constexpr int kPeriod = 1 << (2 * kMostLevels);

  Rows rows;
  Matrix<State> totals;  ///< every level, lowest first
  int levels = 0;
  int phase = 0;  ///< the first row's place in the raster, modulo kPeriod

  /// Building a level takes a launch of its own, which pays from about this length.
  static constexpr int levels_for(int length) {
    int levels = 0;
    if (length > 64) {
      while (levels < kMostLevels && (length >> (2 * levels)) >= 16) ++levels;
    }
    return levels;
  }

  // Within a level, entries are indexed by their place in the raster. Level 0 is `rows`.
  [[nodiscard]] GPUFILTER_HD int first_of(int level) const { return phase >> (2 * level); }
  [[nodiscard]] GPUFILTER_HD int count_of(int level) const {
    return ((phase + rows.height - 1) >> (2 * level)) - first_of(level) + 1;
  }
  /// Where a level above 0 starts in `totals`.
  [[nodiscard]] GPUFILTER_HD int start_of(int level) const {
    int start = 0;
    for (int lower = 1; lower < level; ++lower) start += count_of(lower);
    return start;
  }

  [[nodiscard]] GPUFILTER_HD State with_row(const State& state, int x, int y) const {
    return with<Monoid>(state, rows(x, y));
  }

  /// Rows beyond the matrix reach only windows beyond the tile, so any row may stand in.
  [[nodiscard]] GPUFILTER_HD State with_any_row(const State& state, int x, int y) const {
    return with_row(state, x, std::min(std::max(y, 0), rows.height - 1));
  }

  /// Fills a level's entry from the level below. One that overhangs the matrix is never used.
  GPUFILTER_HD void total(int level, int x, int entry) const {
    const int first = 4 * (first_of(level) + entry) - first_of(level - 1);
    const int last = count_of(level - 1) - 1;
    const int below = start_of(level - 1);
    State state{};
    GPUFILTER_UNROLL
    for (int i = 0; i < 4; ++i) {
      const int y = std::min(std::max(first + i, 0), last);
      state = level == 1 ? with_row(state, x, y) : Monoid::combine(state, totals(x, below + y));
    }
    totals(x, start_of(level) + entry) = settled<Monoid>(state);
  }

  /// The rows from `begin` up to `end`, which lie within the matrix.
  [[nodiscard]] GPUFILTER_HD State span(int x, int begin, int end) const {
    State state{};
    if (levels == 0 || end - begin < 16) {
      // On the GPU, a group's loads wait for memory together.
      for (; begin + kGroup <= end; begin += kGroup) {
        GPUFILTER_UNROLL
        for (int i = 0; i < kGroup; ++i) state = with_row(state, x, begin + i);
        state = settled<Monoid>(state);
      }
      for (; begin < end; ++begin) state = with_row(state, x, begin);
      return state;
    }
    begin += phase;
    end += phase;
    for (; begin % 4 != 0; ++begin) state = with_row(state, x, begin - phase);
    while (end % 4 != 0) state = with_row(state, x, --end - phase);
    for (int level = 1, start = 0; begin < end; start += count_of(level++)) {
      begin /= 4;
      end /= 4;
      const int shift = start - first_of(level);
      const bool top = level == levels || end - begin < 8;
      for (; begin < end && (top || begin % 4 != 0); ++begin) {
        state = Monoid::combine(state, totals(x, begin + shift));
      }
      while (begin < end && end % 4 != 0) state = Monoid::combine(state, totals(x, --end + shift));
      state = settled<Monoid>(state);
    }
    return state;
  }

  /// The `length` rows from `first + i`, for each `i`. At least one of those runs lies within the
  /// matrix.
  [[nodiscard]] GPUFILTER_HD std::array<State, kGroup> slide(int x, int first, int length) const {
    std::array<State, kGroup> states{};
    if (length < kGroup - 1) {
      for (int y = first; y < first + length; ++y) {
        GPUFILTER_UNROLL
        for (int i = 0; i < kGroup; ++i) states[i] = with_any_row(states[i], x, y + i);
      }
    } else {
      states.back() = span(x, first + kGroup - 1, first + length);
      GPUFILTER_UNROLL
      for (int i = kGroup - 2; i >= 0; --i) states[i] = with_any_row(states[i + 1], x, first + i);
      State prefix{};
      GPUFILTER_UNROLL
      for (int i = 1; i < kGroup; ++i) {
        prefix = with_any_row(prefix, x, first + length + i - 1);
        states[i] = Monoid::combine(states[i], prefix);
      }
    }
    GPUFILTER_UNROLL
    for (State& state : states) state = settled<Monoid>(state);
    return states;
  }
};

}  // namespace gpufilter
