#include "tests/reference/outcomes.h"

#include <functional>
#include <map>
#include <vector>

#include "tests/reference/accuracy.h"

namespace gpufilter::reference {
namespace {

using Plain = double (*)(double, double);
using Limits = std::numeric_limits<double>;

constexpr double kLibraryRounding = 0x1p-49;

/// The ends of `a`, and the points within it at which an operation may turn, jump or end. The sign
/// of a zero is not promised.
template <class Visit>
void for_each_landmark(const Outcomes& a, const Outcomes& other, const Visit& visit) {
  if (!a.has_number()) return;
  visit(a.low);
  if (a.low == a.high && a.low != 0) return;
  for (const double point : {a.high, -1.0, -0.0, 0.0, 1.0, other.low, other.high}) {
    if (a.holds(point)) visit(point);
  }
}

/// For a function that only rises or falls between landmarks.
Outcomes sampled(Plain function, const Outcomes& a, const Outcomes& b) {
  Outcomes all{.invalid = a.invalid || b.invalid};
  for_each_landmark(a, b, [&](double one) {
    for_each_landmark(b, a, [&](double other) { all.add(Outcomes::only(function(one, other))); });
  });
  return all;
}

Outcomes by_library(const Outcomes& exact) {
  const bool tiny = exact.size() > 0 && exact.size() < Limits::min();
  return exact.widened(kLibraryRounding, tiny ? 4 * Limits::denorm_min() : 0);
}

template <auto function>
Outcomes exact_pair(const Outcomes& a, const Outcomes& b) {
  return sampled([](double one, double other) -> double { return function(one, other); }, a, b);
}

template <Real (*function)(Real)>
Outcomes library(const Outcomes& a, const Outcomes& /*b*/) {
  return by_library(exact_pair<[](double x, double) { return function(x); }>(a, {1, 1}));
}

template <double (*function)(double)>
Outcomes exact(const Outcomes& a, const Outcomes& /*b*/) {
  return exact_pair<[](double x, double) { return function(x); }>(a, {1, 1});
}

/// Neither a sine nor a cosine moves further than its argument.
template <Real (*function)(Real)>
Outcomes wave(const Outcomes& a, const Outcomes& b) {
  if (a.low >= a.high) return library<function>(a, b);
  if (std::isinf(a.size())) return Outcomes::anything();
  return library<function>(a, b).widened(0, std::min(a.high - a.low, 2.0));
}

Outcomes tangent(const Outcomes& a, const Outcomes& b) {
  const bool pole = a.low < a.high && (a.high - a.low > 1 || std::tan(a.low) > std::tan(a.high));
  return pole ? Outcomes::anything() : library<tanl>(a, b);
}

Outcomes power(const Outcomes& a, const Outcomes& b) {
  if (a.low <= 0 && b.low < b.high && (a.low < 0 || b.low < 0)) return Outcomes::anything();
  return by_library(exact_pair<[](double x, double y) { return std::pow(x, y); }>(a, b));
}

Outcomes angle(const Outcomes& a, const Outcomes& b) {
  return by_library(exact_pair<[](double y, double x) { return std::atan2(y, x); }>(a, b));
}

Outcomes remainder_of(const Outcomes& a, const Outcomes& b) {
  const Outcomes turns =
      exact_pair<[](double x, double y) { return std::round((Real{x} - std::fmod(x, y)) / y); }>(a,
                                                                                                 b);
  const bool jumps = turns.low < turns.high || (turns.has_number() && turns.size() > 1e15);
  if (jumps && (a.low < a.high || b.low < b.high)) {
    return {-b.size(), b.size(), turns.invalid};
  }
  return exact_pair<[](double x, double y) { return std::fmod(x, y); }>(a, b);
}

Outcomes is_invalid(const Outcomes& a, const Outcomes& /*b*/) {
  return {a.has_number() ? 0.0 : 1.0, a.invalid ? 1.0 : 0.0};
}

/// The terms that are left in: their ends, each in order, and what bounds them all.
struct Kept {
  std::vector<double> lows;
  std::vector<double> highs;
  double largest = 0;  ///< of the finite magnitudes
  double widest = 0;
  int doubtful = 0;  ///< how many more may be left in
  bool whole = true;

  explicit Kept(std::span<const Outcomes> all) {
    for (const Outcomes& term : all) {
      if (!term.has_number()) continue;
      doubtful += term.invalid ? 1 : 0;
      if (term.invalid) continue;
      lows.push_back(term.low);
      highs.push_back(term.high);
      if (term.low < term.high) widest = std::max(widest, term.high - term.low);
      if (std::isfinite(term.size())) largest = std::max(largest, term.size());
      whole = whole && term.low == term.high && term.low == std::floor(term.low);
    }
    std::ranges::sort(lows);
    std::ranges::sort(highs);
  }

  [[nodiscard]] double count() const { return static_cast<double>(lows.size()); }
  [[nodiscard]] Outcomes at_rank(size_t rank) const { return {lows[rank], highs[rank]}; }
};

Real total_of(const std::vector<double>& values) {
  Real total = 0;
  for (const double value : values) total += value;
  return total;
}

/// Their sum over `divisor`.
Outcomes share_of(const Kept& terms, double divisor, double error) {
  if (terms.largest * terms.count() > Limits::max() / 2) return Outcomes::anything();
  Outcomes total = Outcomes::only(static_cast<double>(total_of(terms.lows) / divisor));
  total.add(Outcomes::only(static_cast<double>(total_of(terms.highs) / divisor)));
  return total.widened(0, error * terms.count() / divisor);
}

/// It moves no further than any term does.
Outcomes stddev_of(const Kept& terms, double accuracy, double error) {
  if (std::isinf(terms.lows.front()) || std::isinf(terms.lows.back())) return {.invalid = true};
  if (terms.largest > 1e150) return Outcomes::anything();
  const Real origin = terms.lows.front();
  Real rise = 0;
  for (const double value : terms.lows) rise += (value - origin) / terms.count();
  Real squares = 0;
  for (const double value : terms.lows)
    squares += (value - origin - rise) * (value - origin - rise);
  const auto stddev = static_cast<double>(std::sqrt(squares / terms.count()));
  const double underflow = stddev > 0 && stddev < 1e-150 ? 1e-150 : 0;
  Outcomes all = Outcomes::only(stddev).widened(accuracy, terms.widest + error + underflow);
  all.low = std::max(all.low, 0.0);
  return all;
}

Outcomes median_of(const Kept& terms, double rounding) {
  const Outcomes under = terms.at_rank((terms.lows.size() - 1) / 2);
  const Outcomes over = terms.at_rank(terms.lows.size() / 2);
  if (under.low == over.low && under.high == over.high) return under;
  const Outcomes middle = exact_pair<[](Real a, Real b) { return (a + b) / 2; }>(under, over);
  return middle.widened(0, rounding * std::max(under.size(), over.size()) + Limits::denorm_min());
}

}  // namespace

Outcomes Outcomes::widened(double relative, double absolute) const {
  const auto moved = [&](double end, double way) {
    return std::isinf(end) ? end : end + way * (relative * std::abs(end) + absolute);
  };
  return {moved(low, -1), moved(high, 1), invalid};
}

Operation operation_named(std::string_view name) {
  static const std::map<std::string_view, Operation> kOperations{
      {"+", exact_pair<std::plus{}>},
      {"-", exact_pair<std::minus{}>},
      {"*", exact_pair<std::multiplies{}>},
      {"/", exact_pair<std::divides{}>},
      {"<", exact_pair<std::less{}>},
      {"<=", exact_pair<std::less_equal{}>},
      {">", exact_pair<std::greater{}>},
      {">=", exact_pair<std::greater_equal{}>},
      {"==", exact_pair<std::equal_to{}>},
      {"!=", exact_pair<std::not_equal_to{}>},
      {"&&", exact_pair<std::logical_and{}>},
      {"||", exact_pair<std::logical_or{}>},
      {"min", exact_pair<std::ranges::min>},
      {"max", exact_pair<std::ranges::max>},
      {"^", power},
      {"atan2", angle},
      {"fmod", remainder_of},
      {"isnan", is_invalid},
      {"isnodata", is_invalid},
      {"neg", exact<[](double a) { return -a; }>},
      {"abs", exact<[](double a) { return std::abs(a); }>},
      {"sqrt", exact<[](double a) { return std::sqrt(a); }>},
      {"rint", exact<[](double a) { return std::floor(a + 0.5); }>},
      {"sign", exact<[](double a) { return a == 0 ? 0 : std::copysign(1.0, a); }>},
      {"sin", wave<sinl>},
      {"cos", wave<cosl>},
      {"tan", tangent},
      {"asin", library<asinl>},
      {"acos", library<acosl>},
      {"atan", library<atanl>},
      {"sinh", library<sinhl>},
      {"cosh", library<coshl>},
      {"tanh", library<tanhl>},
      {"asinh", library<asinhl>},
      {"acosh", library<acoshl>},
      {"atanh", library<atanhl>},
      {"log2", library<log2l>},
      {"log10", library<log10l>},
      {"log", library<logl>},
      {"ln", library<logl>},
      {"exp", library<expl>}};
  return kOperations.at(name);
}

Outcomes either(const Outcomes& condition, const Outcomes& yes, const Outcomes& no) {
  Outcomes all{.invalid = condition.invalid};
  if (condition.has_number() && condition.size() > 0) all.add(yes);
  if (condition.holds(0)) all.add(no);
  return all;
}

Outcomes statistic_of(std::string_view name, std::span<const Outcomes> all,
                      const Handling& handling) {
  const Kept terms(all);
  if (name == "count") return {terms.count(), terms.count() + terms.doubtful};
  if (terms.doubtful > 0 || std::isinf(terms.widest)) return Outcomes::anything();
  if (terms.lows.empty()) return {.invalid = true};

  const bool floats = handling.in_floats;
  const double largest = terms.largest + std::abs(handling.offset);
  const double unscaling = handling.scaled ? kRounding * largest : 0;
  const double underflow = floats && largest > 0 ? std::numeric_limits<float>::denorm_min() : 0;
  const double error = (floats ? kSingleAccuracy : kDoubleAccuracy) * largest + underflow;
  if (name == "mean") return share_of(terms, terms.count(), error);
  if (name == "sum") {
    const bool exact =
        terms.whole && !floats && !handling.scaled && largest * terms.count() < 0x1p23;
    return share_of(terms, 1, exact ? 0 : error);
  }
  if (name == "stddev" || name == "variance") {
    const Outcomes stddev = stddev_of(terms, floats ? kSpreadAccuracy / 2 : 1e-9, unscaling);
    return name == "stddev" ? stddev : operation_named("*")(stddev, stddev);
  }
  const Outcomes chosen = name == "median"
                              ? median_of(terms, floats ? kFloatRounding : kRounding)
                              : terms.at_rank(name == "min" ? 0 : terms.lows.size() - 1);
  const bool exact = !floats || handling.are_cells;
  return exact ? chosen.widened(0, unscaling) : chosen.widened(kSingleAccuracy, underflow);
}

}  // namespace gpufilter::reference
