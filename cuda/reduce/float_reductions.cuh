// Sums and moments without doubles, which consumer cards run at 1/64 of the speed of floats. See
// core/kernels/reductions.h for their members.
//
// Floats lack the range for some windows. One of those has the whole piece run again, with doubles
// too.
#pragma once

#include <cmath>

#include "core/kernels/finish.h"
#include "core/kernels/slide.h"

namespace gpufilter::cuda {

/// A sum in two floats, the second of which collects what the first loses to rounding.
struct FloatSum {
  using Monoid = FloatSum;
  using Cell = float;
  struct alignas(16) State {
    float sum;
    float lost;
    int64_t n;
  };
  int* unfinished;

  static __device__ State add(const State& state, Cell cell) {
    return isnan(cell) ? state : plus(state, cell, 1);
  }

  /// Four equal cells add up exactly, and the rounding of others averages out.
  static __device__ State add_four(State state, const std::array<Cell, 4>& cells) {
    const float four = (cells[0] + cells[1]) + (cells[2] + cells[3]);
    if (!isnan(four)) return plus(state, four, 4);
#pragma unroll
    for (const Cell cell : cells) state = add(state, cell);
    return state;
  }

  static __device__ State combine(const State& a, const State& b) {
    return plus({a.sum, a.lost + b.lost, a.n}, b.sum, b.n);
  }

  static __device__ Cell prepare(const CellReader& source, int x, int y) {
    return source.raw<float>(x, y);
  }

  __device__ void finish(const State& state, const Output& output, int x, int y) const {
    if (!isfinite(state.lost)) return give_up(unfinished, output, x, y);
    finish_sums<double>(static_cast<uint32_t>(state.n), double{state.sum} + state.lost,
                        state.n == 0, output, x, y);
  }

 private:
  static __device__ State plus(const State& state, float more, uint32_t count) {
    const float sum = state.sum + more;
    const float added = sum - state.sum;
    const float lost = (state.sum - (sum - added)) + (more - added);
    return {sum, state.lost + lost, static_cast<uint32_t>(state.n) + count};
  }
};

/// As PivotedMoments, but `settle` moves the pivot to the mean, so cancellation costs at most the
/// number of steps since then.
struct FloatMoments {
  using Monoid = FloatMoments;
  using Cell = float;
  struct alignas(16) State {
    float pivot;
    int n;
    float sum;
    float squares;
  };
  int* unfinished;

  static __device__ State add(const State& state, Cell cell) {
    if (isnan(cell)) return state;
    const float pivot = state.n == 0 ? cell : state.pivot;
    const float rise = cell - pivot;
    return {pivot, state.n + 1, state.sum + rise, fmaf(rise, rise, state.squares)};
  }

  /// The pivot is that of the state with more cells.
  static __device__ State combine(const State& a, const State& b) {
    const bool first = a.n >= b.n;
    const float pivot = first ? a.pivot : b.pivot;
    const float shift = (first ? b.pivot : a.pivot) - pivot;
    const float moved = __fmul_rn(static_cast<float>(min(a.n, b.n)), shift);
    return {pivot, a.n + b.n, a.sum + b.sum + moved,
            fmaf(shift, fmaf(2, first ? b.sum : a.sum, moved), a.squares + b.squares)};
  }

  static __device__ State settle(const State& state) {
    const auto n = static_cast<float>(state.n);
    const float pivot = fmaf(state.sum, share(state), state.pivot);
    const float shift = pivot - state.pivot;
    const float sum = fmaf(-n, shift, state.sum);
    return {pivot, state.n, sum, fmaf(-shift, state.sum + sum, state.squares)};
  }

  /// A value so small that the squares of its differences could vanish counts as an infinity.
  static __device__ Cell prepare(const CellReader& source, int x, int y) {
    const auto value = source.raw<float>(x, y);
    return value != 0 && fabsf(value) < 1e-11F ? INFINITY : value;
  }

  __device__ void finish(const State& state, const Output& output, int x, int y) const {
    if (!isfinite(state.squares)) return give_up(unfinished, output, x, y);
    // The state is settled, so its mean is too near its pivot for a float to lose anything.
    const double n = state.n;
    const float rise = state.sum * share(state);
    const float squares = fmaxf(fmaf(-rise, state.sum, state.squares), 0);
    const double pivot = state.pivot;
    // The mean is good to about a millionth of the spread.
    const float mean = state.pivot + rise;
    if (1e11F * mean * mean < squares * share(state) && jumps_at_zero_mean(output.formula)) {
      return give_up(unfinished, output, x, y);
    }
    finish_moments(
        {n, fma(n, pivot, double{state.sum}), pivot + rise, double{squares} * share(state)},
        [&](double centre) { return centre - pivot - rise; }, output, x, y);
  }

 private:
  static __device__ bool jumps_at_zero_mean(const Formula& formula) {
    bool jumps = false;
    with_formula<Measure::sums, Measure::moments>(
        formula, [&]<class Type>(const Type&) { jumps = requires { Type::kJumpsAtZeroMean; }; });
    return jumps;
  }

  static __device__ float share(const State& state) { return share_of<float>(state.n); }
};

}  // namespace gpufilter::cuda
