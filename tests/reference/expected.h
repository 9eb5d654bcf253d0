// What the reference takes from a window, and what it says of a result.
#pragma once

#include <cmath>
#include <vector>

#include "tests/reference/interval.h"

namespace gpufilter::reference {

struct Sample {
  Real stored = 0;  ///< before scale and offset
  int dx = 0;
  int dy = 0;
};

/// A right result, in the result's stored units but not yet rounded to its type.
struct Expected {
  Real value = kNan;  ///< NaN for an invalid result
  Real low = value;   ///< the promised accuracy allows `low` to `high`
  Real high = value;
  /// The formula has no stable value here, as when all weights underflow, so nothing is promised.
  bool undefined = false;
  std::vector<Interval> others{};  ///< as right, at a tie or a jump
  bool or_invalid = false;         ///< whether that is as right, at the end of a function's domain

  [[nodiscard]] static Expected near(Real value, Real tolerance) {
    if (!std::isfinite(value)) return {value};
    return {value, value - tolerance, value + tolerance};
  }
  [[nodiscard]] static Expected within(const Interval& range) {
    return {range.value, range.low, range.high};
  }

  /// With `change(Interval)` applied to each range that is right.
  template <class Change>
  [[nodiscard]] Expected each(const Change& change) const {
    Expected changed = within(change(Interval{value, low, high}));
    changed.undefined = undefined;
    changed.or_invalid = or_invalid;
    for (const Interval& other : others) changed.others.push_back(change(other));
    return changed;
  }
};

}  // namespace gpufilter::reference
