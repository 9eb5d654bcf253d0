// The operations of formulas, on all the values that rounding may have made of their arguments.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>
#include <string_view>

namespace gpufilter::reference {

/// What a part of a formula may rightly come to: any double from `low` to `high`, and perhaps NaN.
/// Arithmetic in doubles has one outcome, so a jump is judged strictly unless a library's function
/// or a statistic has brought its argument within rounding of it.
struct Outcomes {
  static constexpr double kEnd = std::numeric_limits<double>::infinity();

  double low = kEnd;
  double high = -kEnd;
  bool invalid = false;

  [[nodiscard]] static Outcomes only(double value) {
    return std::isnan(value) ? Outcomes{.invalid = true} : Outcomes{value, value};
  }
  [[nodiscard]] static Outcomes anything() { return {-kEnd, kEnd, true}; }

  [[nodiscard]] bool has_number() const { return low <= high; }
  [[nodiscard]] bool holds(double value) const { return low <= value && value <= high; }
  [[nodiscard]] double size() const { return std::max(std::abs(low), std::abs(high)); }

  void add(const Outcomes& other) {
    *this = {std::min(low, other.low), std::max(high, other.high), invalid || other.invalid};
  }
  /// Infinite ends stay.
  [[nodiscard]] Outcomes widened(double relative, double absolute = 0) const;
};

/// One that takes a single argument overlooks the second.
using Operation = Outcomes (*)(const Outcomes&, const Outcomes&);

/// By its symbol or lower-case name; `neg` changes the sign. Throws if there is none.
[[nodiscard]] Operation operation_named(std::string_view name);

/// `condition ? yes : no`.
[[nodiscard]] Outcomes either(const Outcomes& condition, const Outcomes& yes, const Outcomes& no);

/// How a statistic's terms may have been handled.
struct Handling {
  bool in_floats = false;
  bool are_cells = false;  ///< whether they are a band's own values
  /// Cells may be unscaled after the statistic is taken, which rounds another way.
  bool scaled = false;
  double offset = 0;
};

/// `terms` has one for each cell of the window.
[[nodiscard]] Outcomes statistic_of(std::string_view name, std::span<const Outcomes> terms,
                                    const Handling& handling);

}  // namespace gpufilter::reference
