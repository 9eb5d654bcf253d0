// Statistics whose partial results combine: extremes, sums and moments.
//
// Each has a compact Cell, made once from the source by `prepare`; a State, made from a Cell by
// `lift`, whose value-initialised form is the empty window; `combine`; and `finish`, for
// OneOutput::finish. It may have `add`, a quicker way to combine a State with one Cell; `add_four`;
// and `settle`, which keeps a State accurate if it is called every dozen steps or so. Nothing is
// ever subtracted out, so an infinity or a huge value touches only the windows that hold it.
#pragma once

#include <cmath>
#include <cstdint>
#include <type_traits>

#include "core/kernels/finish.h"
#include "core/raster/cell_reader.h"
#include "core/system/portable.h"

namespace gpufilter {

template <class Word>
struct Largest {
  using Cell = Word;
  using State = Word;

  static GPUFILTER_HD State lift(Cell cell) { return cell; }
  static GPUFILTER_HD State combine(State a, State b) { return a > b ? a : b; }
};

/// The least key is the complement of the largest complement.
template <class Word>
struct Extreme {
  using Monoid = Largest<Word>;
  Word turn;  ///< all ones for the least, else 0

  [[nodiscard]] GPUFILTER_HD Word prepare(const CellReader& source, int x, int y) const {
    const auto sample = source.at<Word>(x, y);
    return sample.valid ? source.codec.key(sample.bits) ^ turn : 0;
  }

  GPUFILTER_HD void finish(Word state, const Output& output, int x, int y) const {
    finish_extremes<Word>(state ^ turn, state ^ turn, output, x, y);
  }
};

/// Finds each WindowValidity.
struct Validity {
  using Monoid = Largest<uint32_t>;
  bool propagates;

  [[nodiscard]] GPUFILTER_HD uint32_t prepare(const CellReader& source, int x, int y) const {
    const auto sample = source.at<uint64_t>(x, y);
    if (sample.valid) return kUsable;
    return propagates && !sample.outside ? kPropagates : kNoValidCell;
  }
};

template <class Word>
struct Range {
  using Monoid = Range;
  struct alignas(2 * sizeof(Word)) State {
    Word high;
    Word not_low;
  };
  using Cell = State;

  static GPUFILTER_HD State lift(Cell cell) { return cell; }
  static GPUFILTER_HD State combine(State a, State b) {
    return {Largest<Word>::combine(a.high, b.high), Largest<Word>::combine(a.not_low, b.not_low)};
  }

  static GPUFILTER_HD Cell prepare(const CellReader& source, int x, int y) {
    const auto sample = source.at<Word>(x, y);
    const Word key = source.codec.key(sample.bits);
    return sample.valid ? Cell{key, ~key} : Cell{};
  }

  static GPUFILTER_HD void finish(State state, const Output& output, int x, int y) {
    finish_extremes<Word>(~state.not_low, state.high, output, x, y);
  }
};

/// Integers of up to 16 bits. The count and the sum share a word, so one exact addition does both.
struct NarrowSum {
  using Monoid = NarrowSum;
  using Cell = uint32_t;
  using State = uint64_t;
  static constexpr unsigned kSumBits = 40;
  static constexpr int64_t kMostCells = (int64_t{1} << (64 - kSumBits)) - 1;

  static GPUFILTER_HD State lift(Cell cell) {
    return (static_cast<State>(cell >> 16U) << kSumBits) | (cell & 0xffffU);
  }
  static GPUFILTER_HD State combine(State a, State b) { return a + b; }
  static GPUFILTER_HD uint32_t count(State state) { return state >> kSumBits; }
  static GPUFILTER_HD uint64_t sum(State state) { return state & ((State{1} << kSumBits) - 1); }

  /// The sum without the bias that `prepare` gives signed types.
  static GPUFILTER_HD double stored_sum(State state, const Codec& codec) {
    return static_cast<double>(static_cast<int64_t>(sum(state) - count(state) * codec.sign));
  }

  static GPUFILTER_HD Cell prepare(const CellReader& source, int x, int y) {
    const auto sample = source.at<uint32_t>(x, y);
    return sample.valid ? (sample.bits ^ static_cast<Cell>(source.codec.sign)) | 0x10000U : 0;
  }

  static GPUFILTER_HD void finish(State state, const Output& output, int x, int y) {
    finish_sums<double>(count(state), stored_sum(state, output.sink.centre.codec),
                        count(state) == 0, output, x, y);
  }
};

struct WideSum {
  using Monoid = WideSum;
  using Cell = double;
  struct alignas(16) State {
    double sum;
    int64_t n;
  };

  static GPUFILTER_HD State lift(Cell cell) { return std::isnan(cell) ? State{} : State{cell, 1}; }
  static GPUFILTER_HD State combine(State a, State b) { return {a.sum + b.sum, a.n + b.n}; }

  static GPUFILTER_HD Cell prepare(const CellReader& source, int x, int y) {
    return source.raw<double>(x, y);
  }

  static GPUFILTER_HD void finish(State state, const Output& output, int x, int y) {
    finish_sums(static_cast<double>(state.n), state.sum, state.n == 0, output, x, y);
  }
};

/// Integers of up to 16 bits, where n·Σv² − (Σv)² is exact.
struct NarrowMoments {
  using Monoid = NarrowMoments;
  using Cell = NarrowSum::Cell;
  struct alignas(16) State {
    NarrowSum::State sums;
    uint64_t squares;
  };
  /// The difference is at most n²·2^30. While that fits 64 bits, its terms may wrap around.
  static constexpr int64_t kMostCells = (int64_t{1} << 17) - 1;

  static GPUFILTER_HD State lift(Cell cell) {
    const uint64_t value = cell & 0xffffU;
    return {NarrowSum::lift(cell), value * value};
  }
  static GPUFILTER_HD State combine(State a, State b) {
    return {a.sums + b.sums, a.squares + b.squares};
  }

  static GPUFILTER_HD Cell prepare(const CellReader& source, int x, int y) {
    return NarrowSum::prepare(source, x, y);
  }

  static GPUFILTER_HD void finish(State state, const Output& output, int x, int y) {
    const uint32_t count = NarrowSum::count(state.sums);
    const uint64_t biased = NarrowSum::sum(state.sums);
    const double n = count;
    const double sum = NarrowSum::stored_sum(state.sums, output.sink.centre.codec);
    const StoredMoments window{
        n, sum, sum / n, static_cast<double>(count * state.squares - biased * biased) / (n * n)};
    finish_moments(window, [&](double centre) { return centre - window.mean; }, output, x, y);
  }
};

/// Sums of powers of the distance from a pivot, which is one of the window's own values, but never
/// an infinity. So a constant window gives exactly 0, and however far the values lie from 0,
/// cancellation costs at most a factor of n. `Value` is double, or for 64-bit integers their bits
/// with the sign flipped.
template <class Value>
struct PivotedMoments {
  using Monoid = PivotedMoments;
  struct alignas(16) Flagged {
    Value value;
    int64_t valid;
  };
  static constexpr bool kFloating = std::is_floating_point_v<Value>;
  using Cell = std::conditional_t<kFloating, double, Flagged>;  ///< a missing double is NaN
  struct alignas(16) State {
    Value pivot;
    double n;
    double sum;
    double squares;
  };

  static GPUFILTER_HD double distance(Value to, Value from) {
    if constexpr (kFloating) {
      return to - from;
    } else {
      return to >= from ? static_cast<double>(to - from) : -static_cast<double>(from - to);
    }
  }

  static GPUFILTER_HD State lift(Cell cell) { return add({}, cell); }

  /// An empty State's pivot is 0, so every shift is finite.
  static GPUFILTER_HD State combine(const State& a, const State& b) {
    const Value pivot = a.n == 0 ? b.pivot : a.pivot;
    const double shift = distance(b.pivot, pivot);
    const double shifted = b.sum + b.n * shift;
    return {pivot, a.n + b.n, a.sum + shifted, a.squares + b.squares + shift * (b.sum + shifted)};
  }

  static GPUFILTER_HD State add(const State& state, Cell cell) {
    Value value{};
    bool valid = false;
    bool may_be_pivot = false;
    if constexpr (kFloating) {
      value = cell;
      valid = !std::isnan(cell);
      may_be_pivot = std::fabs(cell) < HUGE_VAL;
    } else {
      value = cell.value;
      valid = may_be_pivot = cell.valid != 0;
    }
    const Value pivot = state.n == 0 && may_be_pivot ? value : state.pivot;
    const double shift = valid ? distance(value, pivot) : 0;
    return {pivot, state.n + (valid ? 1 : 0), state.sum + shift, state.squares + shift * shift};
  }

  static GPUFILTER_HD Cell prepare(const CellReader& source, int x, int y) {
    if constexpr (kFloating) {
      return source.raw<double>(x, y);
    } else {
      const auto sample = source.at<uint64_t>(x, y);
      return {sample.bits ^ source.codec.sign, sample.valid ? 1 : 0};
    }
  }

  /// `zero` is the Value that stands for 0.
  static GPUFILTER_HD StoredMoments moments(const State& state, Value zero) {
    const double share = 1 / state.n;
    const double rise = state.sum * share;
    const double pivot = distance(state.pivot, zero);
    const double variance = std::fmax(state.squares * share - rise * rise, 0.0);
    return {state.n, state.n * pivot + state.sum, pivot + rise,
            std::isfinite(pivot + rise) ? variance : kMissing<double>};
  }

  static GPUFILTER_HD void finish(const State& state, const Output& output, int x, int y) {
    const CellReader& source = output.sink.centre;
    const auto lead = [&](double centre) {
      if constexpr (kFloating) {
        return centre - state.pivot - state.sum / state.n;
      } else {
        const Value own = source.inside<uint64_t>(x, y).bits ^ source.codec.sign;
        return distance(own, state.pivot) - state.sum / state.n;
      }
    };
    const Value zero = kFloating ? 0 : static_cast<Value>(source.codec.sign);
    finish_moments(moments(state, zero), lead, output, x, y);
  }
};

}  // namespace gpufilter
