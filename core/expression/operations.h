// What a user's formula is made of, and the arithmetic of each operation.
#pragma once

#include <cfloat>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "core/system/portable.h"

namespace gpufilter {

/// The order matters to the functions below.
enum class Op : uint8_t {
  // Quick arithmetic.
  copy,
  negate,
  abs,
  sqrt,
  square,
  cube,
  sign,
  rint,
  is_missing,
  to_float,
  add,
  subtract,
  multiply,
  divide,
  lesser,
  greater,
  below,
  at_most,
  equal,
  unequal,
  both,
  either,
  if_valid,  ///< the second, unless the first is NaN
  choose,
  // Slow arithmetic, which is only for doubles.
  power,
  fmod,
  atan2,
  sin,
  cos,
  tan,
  asin,
  acos,
  atan,
  sinh,
  cosh,
  tanh,
  asinh,
  acosh,
  atanh,
  exp,
  log,
  log2,
  log10,
  // Statistics of the window.
  mean,
  sum,
  count,
  min,
  max,
  stddev,
  variance,
  median,
  lead,  ///< the centre's value minus the mean
  // Leaves.
  number,
  cell,  ///< the one being visited
  at,    ///< one at a fixed offset from the centre
  x,
  y,
  distance,
  weight,
  cell_width,
  cell_height
};

constexpr bool is_quick(Op op) { return op <= Op::choose; }
constexpr bool is_arithmetic(Op op) { return op < Op::mean; }
constexpr bool is_statistic(Op op) { return op >= Op::mean && op <= Op::lead; }
constexpr bool compares(Op op) { return op >= Op::below && op <= Op::unequal; }

constexpr int arity(Op op) {
  if (op >= Op::number) return 0;
  if (op == Op::choose) return 3;
  return op >= Op::add && op <= Op::atan2 ? 2 : 1;
}

/// In units of an addition.
constexpr int cost_of(Op op) {
  if (!is_arithmetic(op)) return 0;
  return is_quick(op) ? 1 : 20;
}

/// Every operation gives NaN for NaN, but for `is_missing` and the branch that isn't chosen.
template <Op Which, class Real>
GPUFILTER_HD Real quick_result(Real a, Real b, Real c) {
  constexpr Real kNan = std::numeric_limits<Real>::quiet_NaN();
  const auto if_both_valid = [&](Real value) { return a <= b || a > b ? value : kNan; };
  const auto truth = [&](bool holds) { return if_both_valid(holds ? Real{1} : Real{0}); };
  switch (Which) {
    case Op::negate:
      return -a;
    case Op::abs:
      return std::fabs(a);
    case Op::sqrt:
      return std::sqrt(a);
    case Op::square:
      return a * a;
    case Op::cube:
      return a * a * a;
    case Op::sign:
      return a > 0 ? Real{1} : (a < 0 ? Real{-1} : std::fabs(a));
    case Op::rint:
      return std::floor(a + Real{0.5});
    case Op::is_missing:
      return std::isnan(a) ? Real{1} : Real{0};
    case Op::to_float:
      return std::fabs(a) <= FLT_MAX ? static_cast<float>(a) : a;
    case Op::add:
      return a + b;
    case Op::subtract:
      return a - b;
    case Op::multiply:
      return a * b;
    case Op::divide:
      return a / b;
    case Op::lesser:
      return if_both_valid(b < a ? b : a);
    case Op::greater:
      return if_both_valid(a < b ? b : a);
    case Op::below:
      return truth(a < b);
    case Op::at_most:
      return truth(a <= b);
    case Op::equal:
      return truth(a == b);
    case Op::unequal:
      return truth(a != b);
    case Op::both:
      return truth(a != 0 && b != 0);
    case Op::either:
      return truth(a != 0 || b != 0);
    case Op::if_valid:
      return std::isnan(a) ? kNan : b;
    case Op::choose:
      return std::isnan(a) ? kNan : (a != 0 ? b : c);
    default:
      return a;
  }
}

/// Calls `use` with a quick operation as a constant.
template <int First = 0, int Last = static_cast<int>(Op::choose), class Use>
GPUFILTER_HD void with_quick(Op op, const Use& use) {
  constexpr int kMiddle = (First + Last) / 2;
  if constexpr (First == Last) {
    use(std::integral_constant<Op, static_cast<Op>(First)>{});
  } else if (static_cast<int>(op) <= kMiddle) {
    with_quick<First, kMiddle>(op, use);
  } else {
    with_quick<kMiddle + 1, Last>(op, use);
  }
}

inline GPUFILTER_RARE double slow_result(Op op, double a, double b) {
  switch (op) {
    case Op::power:
      return std::isnan(a) || std::isnan(b) ? a + b : std::pow(a, b);
    case Op::fmod:
      return std::fmod(a, b);
    case Op::atan2:
      return std::atan2(a, b);
    case Op::sin:
      return std::sin(a);
    case Op::cos:
      return std::cos(a);
    case Op::tan:
      return std::tan(a);
    case Op::asin:
      return std::asin(a);
    case Op::acos:
      return std::acos(a);
    case Op::atan:
      return std::atan(a);
    case Op::sinh:
      return std::sinh(a);
    case Op::cosh:
      return std::cosh(a);
    case Op::tanh:
      return std::tanh(a);
    case Op::asinh:
      return std::asinh(a);
    case Op::acosh:
      return std::acosh(a);
    case Op::atanh:
      return std::atanh(a);
    case Op::exp:
      return std::exp(a);
    case Op::log2:
      return std::log2(a);
    case Op::log10:
      return std::log10(a);
    default:
      return std::log(a);
  }
}

}  // namespace gpufilter
