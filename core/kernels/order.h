// What the rank and frequency kernels share: where a percentile lies, and which value wins a count.
#pragma once

#include <cmath>
#include <cstdint>

#include "core/filters/filter.h"
#include "core/raster/sink.h"
#include "core/system/portable.h"

namespace gpufilter {

/// A percentile lies `percent` of the way from the value of `rank`, counted from 0, to the next.
struct Quantile {
  int rank = 0;
  double percent = 0;

  /// `n` is at least 1. Percents rather than fractions keep whole values of `q` exact.
  static GPUFILTER_HD Quantile of(double q, int n) {
    if (q == 50) return {(n - 1) / 2, n % 2 == 0 ? 50.0 : 0.0};
    const double position = q * (n - 1);
    const double rank = std::floor(position / 100);
    return {static_cast<int>(rank), std::fmax(position - 100 * rank, 0.0)};
  }
};

/// `mode`, `minority` and `variety`, from each distinct value's count in rising order of value.
/// `Value` is a key, or something that stands for one.
template <class Value>
struct Tally {
  uint32_t best = 0;  ///< the winner's `score`
  Value winner = 0;
  int variety = 0;

  /// Higher wins; 0 for an absent value.
  static GPUFILTER_HD uint32_t score(Kind kind, uint32_t count) {
    constexpr uint32_t kMoreThanAnyCount = 1U << 17U;
    return kind == Kind::minority && count != 0 ? kMoreThanAnyCount - count : count;
  }

  /// A tie goes to the value that came first, which is the smallest.
  GPUFILTER_HD void add(Kind kind, Value value, uint32_t count) {
    variety += count != 0 ? 1 : 0;
    if (const uint32_t points = score(kind, count); points > best) {
      best = points;
      winner = value;
    }
  }

  /// `winner` is a key by now. The cell is not settled.
  GPUFILTER_HD void finish(Kind kind, const Sink& sink, int x, int y) const {
    if (variety == 0) return sink.store_invalid(x, y);
    if (kind == Kind::variety) return sink.store(x, y, static_cast<double>(variety));
    sink.store_key(x, y, winner);
  }
};

}  // namespace gpufilter
