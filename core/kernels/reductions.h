// Statistics whose partial results combine: extremes, sums and moments.
//
// Each has a compact Cell, made once from the source by `prepare`; a State, made from a Cell by
// `lift`, whose value-initialised form is the empty window; `combine`; and `finish`. It may have
// `add`, a quicker way to combine a State with one Cell. Nothing is ever subtracted out, so an
// infinity or a huge value touches only the windows that hold it.
#pragma once

#include <cmath>
#include <cstdint>
#include <type_traits>

#include "core/filters/filter.h"
#include "core/kernels/speckle.h"
#include "core/raster/cell_reader.h"
#include "core/raster/sink.h"
#include "core/system/portable.h"

namespace gpufilter {

/// The part of a filter that `finish` needs.
struct Formula {
  Kind kind = Kind::mean;
  double looks = 1;
  double gain = 1;

  static Formula of(const Filter& filter) {
    return {filter.kind, filter.parameters.looks, filter.parameters.gain};
  }
};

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
  Kind kind;

  [[nodiscard]] GPUFILTER_HD Word turn() const {
    return kind == Kind::min || kind == Kind::blackhat ? ~Word{0} : 0;
  }

  [[nodiscard]] GPUFILTER_HD Word prepare(const CellReader& source, int x, int y) const {
    const auto sample = source.at<Word>(x, y);
    return sample.valid ? source.codec.key(sample.bits) ^ turn() : 0;
  }

  GPUFILTER_HD void finish(Word state, const Sink& sink, int x, int y) const {
    if (sink.policy_decides(x, y)) return;
    const Word key = state ^ turn();
    if (kind == Kind::min || kind == Kind::max) return sink.store_key(x, y, key);
    const Word own = sink.centre.codec.key(sink.centre.inside<Word>(x, y).bits);
    const bool top = kind == Kind::tophat;
    sink.store_difference(x, y, top ? own : key, top ? key : own);
  }
};

struct Survey {
  using Monoid = Largest<uint32_t>;
  bool propagates;

  [[nodiscard]] GPUFILTER_HD uint32_t prepare(const CellReader& source, int x, int y) const {
    const auto sample = source.at<uint64_t>(x, y);
    if (sample.valid) return kUsable;
    return propagates && !sample.outside ? kPropagates : kNoValidCell;
  }

  static GPUFILTER_HD void finish(uint32_t state, const Sink& sink, int x, int y) {
    sink.survey(x, y) = static_cast<uint8_t>(state);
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

  static GPUFILTER_HD void finish(State state, const Sink& sink, int x, int y) {
    if (!sink.policy_decides(x, y)) sink.store_difference<Word>(x, y, state.high, ~state.not_low);
  }
};

/// `count`, `sum`, `mean` and `tpi` from the sum of the stored values.
GPUFILTER_HD double from_sum(const Formula& formula, double n, double sum, const CellReader& source,
                             int x, int y) {
  if (formula.kind == Kind::count) return n * formula.gain;
  if (n == 0) return kMissing<double>;
  const Codec& codec = source.codec;
  if (formula.kind == Kind::sum) return (sum * codec.scale + n * codec.offset) * formula.gain;
  const double mean = sum / n;
  if (formula.kind == Kind::mean) return codec.unscale(mean);
  return (source.raw<double>(x, y) - mean) * codec.scale;
}

/// The filters that need a variance. `stored` describes the stored values, and `lead` is how far
/// the centre's lies above their mean.
GPUFILTER_HD double from_moments(const Formula& formula, const Spread& stored, double lead,
                                 const CellReader& source, int x, int y) {
  if (stored.n == 0) return kMissing<double>;
  const Codec& codec = source.codec;
  const double variance = stored.variance * codec.scale * codec.scale;
  if (formula.kind == Kind::variance) return variance;
  if (formula.kind == Kind::stddev) return std::sqrt(variance);
  if (formula.kind == Kind::dev)
    return variance == 0 ? 0 : lead * codec.scale / std::sqrt(variance);
  return despeckle(formula.kind, {stored.n, codec.unscale(stored.mean), variance},
                   source.value(x, y), formula.looks);
}

/// Integers of up to 16 bits. The count and the sum share a word, so one exact addition does both.
struct NarrowSum {
  using Monoid = NarrowSum;
  using Cell = uint32_t;
  using State = uint64_t;
  static constexpr unsigned kSumBits = 40;
  static constexpr int64_t kMostCells = (int64_t{1} << (64 - kSumBits)) - 1;
  Formula formula;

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

  GPUFILTER_HD void finish(State state, const Sink& sink, int x, int y) const {
    if (sink.policy_decides(x, y)) return;
    const double total = stored_sum(state, sink.centre.codec);
    sink.store(x, y, from_sum(formula, count(state), total, sink.centre, x, y));
  }
};

struct WideSum {
  using Monoid = WideSum;
  using Cell = double;
  struct alignas(16) State {
    double sum;
    int64_t n;
  };
  Formula formula;

  static GPUFILTER_HD State lift(Cell cell) { return std::isnan(cell) ? State{} : State{cell, 1}; }
  static GPUFILTER_HD State combine(State a, State b) { return {a.sum + b.sum, a.n + b.n}; }

  static GPUFILTER_HD Cell prepare(const CellReader& source, int x, int y) {
    return source.raw<double>(x, y);
  }

  GPUFILTER_HD void finish(State state, const Sink& sink, int x, int y) const {
    if (sink.policy_decides(x, y)) return;
    sink.store(x, y, from_sum(formula, static_cast<double>(state.n), state.sum, sink.centre, x, y));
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
  Formula formula;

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

  GPUFILTER_HD void finish(State state, const Sink& sink, int x, int y) const {
    if (sink.policy_decides(x, y)) return;
    const CellReader& source = sink.centre;
    const uint32_t count = NarrowSum::count(state.sums);
    const uint64_t sum = NarrowSum::sum(state.sums);
    const double n = count;
    const Spread stored{n, NarrowSum::stored_sum(state.sums, source.codec) / n,
                        static_cast<double>(count * state.squares - sum * sum) / (n * n)};
    const double lead = formula.kind == Kind::dev ? source.raw<double>(x, y) - stored.mean : 0;
    sink.store(x, y, from_moments(formula, stored, lead, source, x, y));
  }
};

/// Sums of powers of the distance from a pivot, which is one of the window's own values. So a
/// constant window gives exactly 0, and however far the values lie from 0, cancellation costs at
/// most a factor of n. `Value` is double, or for 64-bit integers their bits with the sign flipped.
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
  Formula formula;

  static GPUFILTER_HD double distance(Value to, Value from) {
    if constexpr (kFloating) {
      return to - from;
    } else {
      return to >= from ? static_cast<double>(to - from) : -static_cast<double>(from - to);
    }
  }

  static GPUFILTER_HD State lift(Cell cell) {
    if constexpr (kFloating) {
      return {cell, std::isnan(cell) ? 0.0 : 1.0, 0, 0};
    } else {
      return {cell.value, cell.valid ? 1.0 : 0.0, 0, 0};
    }
  }

  static GPUFILTER_HD State combine(const State& a, const State& b) {
    const Value pivot = a.n == 0 ? b.pivot : a.pivot;
    const double shift = b.n == 0 ? 0 : distance(b.pivot, pivot);
    const double shifted = b.sum + b.n * shift;
    return {pivot, a.n + b.n, a.sum + shifted, a.squares + b.squares + shift * (b.sum + shifted)};
  }

  static GPUFILTER_HD State add(const State& state, Cell cell) {
    const State one = lift(cell);
    const Value pivot = state.n == 0 ? one.pivot : state.pivot;
    const double shift = one.n == 0 ? 0 : distance(one.pivot, pivot);
    return {pivot, state.n + one.n, state.sum + shift, state.squares + shift * shift};
  }

  static GPUFILTER_HD Cell prepare(const CellReader& source, int x, int y) {
    if constexpr (kFloating) {
      return source.raw<double>(x, y);
    } else {
      const auto sample = source.at<uint64_t>(x, y);
      return {sample.bits ^ source.codec.sign, sample.valid ? 1 : 0};
    }
  }

  /// An infinity leaves the variance undefined, whichever cell became the pivot.
  static GPUFILTER_HD Spread spread(const State& state, Value zero) {
    const double share = 1 / state.n;
    const double rise = state.sum * share;
    const double mean = distance(state.pivot, zero) + rise;
    const double variance = std::fmax(state.squares * share - rise * rise, 0.0);
    return {state.n, mean, std::isfinite(mean) ? variance : kMissing<double>};
  }

  GPUFILTER_HD void finish(const State& state, const Sink& sink, int x, int y) const {
    if (sink.policy_decides(x, y)) return;
    const CellReader& source = sink.centre;
    const Value zero = kFloating ? 0 : static_cast<Value>(source.codec.sign);
    const double lead =
        formula.kind == Kind::dev
            ? distance(lift(prepare(source, x, y)).pivot, state.pivot) - state.sum / state.n
            : 0;
    sink.store(x, y, from_moments(formula, spread(state, zero), lead, source, x, y));
  }
};

}  // namespace gpufilter
