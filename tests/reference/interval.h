// Numbers that carry how far rounding may have moved them.
#pragma once

#include <algorithm>
#include <cmath>

#include "tests/reference/cells.h"

namespace gpufilter::reference {

struct Interval {
  Real value = 0;
  Real low = value;
  Real high = value;

  [[nodiscard]] static Interval around(Real value, Real error) {
    return {value, value - error, value + error};
  }

  [[nodiscard]] Real error() const { return std::max(value - low, high - value); }
  [[nodiscard]] bool holds(Real number) const { return low <= number && number <= high; }

  [[nodiscard]] Interval joined(const Interval& other) const {
    return {value, std::min(low, other.low), std::max(high, other.high)};
  }
  [[nodiscard]] Interval at_least(Real error) const { return joined(around(value, error)); }

  /// `function` must only rise, or only fall.
  template <class Function>
  [[nodiscard]] Interval through(const Function& function) const {
    const Real one = function(low);
    const Real other = function(high);
    return {function(value), std::min(one, other), std::max(one, other)};
  }
  [[nodiscard]] Interval clamped(Real least, Real most) const {
    return through([&](Real x) { return std::clamp(x, least, most); });
  }
};

inline Interval operator+(const Interval& a, const Interval& b) {
  return {a.value + b.value, a.low + b.low, a.high + b.high};
}
inline Interval operator-(const Interval& a) { return {-a.value, -a.high, -a.low}; }
inline Interval operator-(const Interval& a, const Interval& b) { return a + -b; }
inline Interval operator*(const Interval& a, Real factor) {
  return a.through([&](Real x) { return x * factor; });
}
inline Interval operator*(const Interval& a, const Interval& b) {
  return Interval{a.value * b.value}.joined(a * b.low).joined(a * b.high);
}
/// `b` is not negative. If it may be 0, the quotient may be anything.
inline Interval operator/(const Interval& a, const Interval& b) {
  if (b.low == 0) return {b.value == 0 ? 0 : a.value / b.value, -kInfinity, kInfinity};
  return a * b.through([](Real x) { return 1 / x; });
}

inline Interval magnitude(const Interval& a) {
  const Interval size = a.through([](Real x) { return std::abs(x); });
  return {size.value, a.holds(0) ? 0 : size.low, size.high};
}
inline Interval squared(const Interval& a) {
  return magnitude(a).through([](Real x) { return x * x; });
}
inline Interval root(const Interval& a) {
  return a.through([](Real x) { return std::sqrt(x); });
}
inline Interval larger(const Interval& a, const Interval& b) {
  return {std::max(a.value, b.value), std::max(a.low, b.low), std::max(a.high, b.high)};
}

}  // namespace gpufilter::reference
