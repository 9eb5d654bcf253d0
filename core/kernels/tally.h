// Which of a window's values wins a count, and how many there are.
#pragma once

#include <cstdint>

#include "core/kernels/finish.h"

namespace gpufilter {

/// Takes each distinct value's count in rising order of value. `Value` is a key, or something that
/// stands for one.
template <class Value>
struct Tally {
  uint32_t best = 0;  ///< the winner's `score`
  Value winner = 0;
  int distinct = 0;

  /// Higher wins; 0 for an absent value.
  static GPUFILTER_HD uint32_t score(Measure measure, uint32_t count) {
    constexpr uint32_t kMoreThanAnyCount = 1U << 17U;
    return measure == Measure::rarest && count != 0 ? kMoreThanAnyCount - count : count;
  }

  /// A tie goes to the value that came first, which is the smallest.
  GPUFILTER_HD void add(Measure measure, Value value, uint32_t count) {
    distinct += count != 0 ? 1 : 0;
    if (const uint32_t points = score(measure, count); points > best) {
      best = points;
      winner = value;
    }
  }
};

/// For OneOutput::finish.
struct FrequencyFinisher {
  static GPUFILTER_HD void finish(const Frequencies& window, const Output& output, int x, int y) {
    if (window.distinct == 0) return output.sink.store_invalid(x, y);
    with_formula<Measure::commonest, Measure::commonest_or_centre, Measure::rarest,
                 Measure::distinct>(output.formula, [&](const auto& formula) {
      store_result(output.sink, x, y, formula(window));
    });
  }
};

}  // namespace gpufilter
