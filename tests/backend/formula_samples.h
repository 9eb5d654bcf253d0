// Formulas for tests.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "tests/backend/samples.h"

namespace gpufilter::test {

/// Statistics that a GPU runs cell by cell in floats, where they don't overflow or underflow.
inline constexpr std::array kFormulasInFloats{"mean(abs(v-c))",
                                              "sum(abs(v-at(1,0))*d)",
                                              "min(v-c)",
                                              "max((c-v)/(d>0?d*dx:nan))",
                                              "median(abs(v-c))",
                                              "median(abs(v-median(v)))",
                                              "mean(abs(v-mean(v)))",
                                              "100*mean(v<c)",
                                              "count(v>=c?v:nan)",
                                              "count((v-c)^2/abs(v-c))",
                                              "sqrt(mean((v-c)^2))",
                                              "mean(sqrt(abs((v-c)*(v-at(0,1)))))",
                                              "max(abs(v-c)*1e20*1e20/1e30/1e10)",
                                              "min(v>c?(v-c)*1e-30*1e-9*1e30*1e9:nan)",
                                              "mean(abs(v/c))",
                                              "sum(abs(v-c))/99"};

/// With `part(mark)` for each # and @, from left to right.
template <class Part>
[[nodiscard]] std::string filled_in(std::string_view form, const Part& part) {
  std::string text;
  for (const char letter : form) {
    text += letter == '#' || letter == '@' ? part(letter) : std::string(1, letter);
  }
  return text;
}

/// From the whole language, with bands up to B3, and mostly within its functions' domains. Operands
/// often go without parentheses, so that precedence matters.
[[nodiscard]] inline std::string random_formula(Random& random, int depth,
                                                bool in_statistic = false) {
  // A # stands for a formula, and an @ for one within a statistic.
  static constexpr std::array kArithmetic{
      "#+#",      "#-#",        "#*#",      "(#+#)",      "(#-#)",        "(#)*(#)",
      "#/#",      "-#",         "+#",       "abs(#)",     "(#)^2",        "-(#)^3",
      "min(#,#)", "max(#,#,#)", "sum(#,#)", "avg(#,#,#)", "sqrt(abs(#))", "(#)/(1+abs(#))"};
  static constexpr std::array kJumps{
      "(#<#)",     "(#<=#)",      "(#>#)",     "(#>=#)",        "(#==#)",           "(#!=#)",
      "#<#",       "#>#&&#<#",    "(#||#)",    "(#>#||#&&#)",   "(#>#?#:#)",        "#?#:#",
      "(#<#?#:#)", "(#>#?#:nan)", "sign(#)",   "rint(#)",       "fmod(#,7)",        "fmod(#,#)",
      "isnan(#)",  "isnodata(#)", "rint(#/4)", "((#)==NODATA)", "(NODATA!=(#)?#:#)"};
  static constexpr std::array kFunctions{
      "sin(#)",         "cos(#)",       "tan(#)",        "asin(0.9*sin(#))", "acos(tanh(#)/2)",
      "atan(#)",        "atan2(#,#)",   "sinh(atan(#))", "cosh(fmod(#,9))",  "tanh((#)/50)",
      "asinh(#)",       "log2(abs(#))", "log10(#)",      "acosh(2+abs(#))",  "atanh(cos(#)/2)",
      "log(2+abs(#))",  "ln(#)",        "sqrt(#)",       "exp(-abs(#)/99)",  "2^-cos(#)*#",
      "abs(#)^atan(#)", "abs(#)^0.5"};
  static constexpr std::array kStatistics{"mean(@)",  "sum(@)",    "min(@)",      "max(@)",
                                          "count(@)", "stddev(@)", "variance(@)", "median(@)"};
  static constexpr std::array kConstants{"0", "1", "2", "3", "42", ".5", "2.5e1", "_pi", "_e"};
  static constexpr std::array kAnywhere{"c",       "c",        "c",         "B1", "B2", "B3",
                                        "at(1,0)", "at(-2,1)", "at(0,1-4)", "dx", "dy"};
  static constexpr std::array kVisiting{"v", "v", "v", "v", "v", "(v-c)", "x", "y", "d", "w"};

  if (depth == 0) {
    if (random.chance(0.2)) return random.pick(kConstants);
    return in_statistic && random.chance(0.75) ? random.pick(kVisiting) : random.pick(kAnywhere);
  }
  const std::string_view form = random.chance(in_statistic ? 0.15 : 0.5) ? random.pick(kStatistics)
                                : random.chance(0.5)                     ? random.pick(kArithmetic)
                                : random.chance(0.5)                     ? random.pick(kJumps)
                                                                         : random.pick(kFunctions);
  return filled_in(form, [&](char mark) {
    const auto within = static_cast<int>(random.between(depth / 2, depth) - 1);
    return random_formula(random, std::max(within, 0), in_statistic || mark == '@');
  });
}

/// The argument of a statistic that suits floats. It is never negative.
[[nodiscard]] inline std::string random_term_for_floats(Random& random, int depth) {
  static constexpr std::array kSteps{"@*@",   "@/(@)",    "(@+@)",     "sqrt(@)",      "(@)^2",
                                     "(@)^3", "max(@,@)", "(v>#?@:@)", "(v<=#?@:nan)", "(v!=#)*@"};
  static constexpr std::array kTerms{"abs(v-#)", "abs(#-v)", "abs(v-#)", "(v<#)", "(#==v)",
                                     "abs(v)",   "d",        "0.1",      "1e19",  "1e-21"};
  static constexpr std::array kLevels{"c",       "c",         "at(1,-1)", "B2",    "0.3",
                                      "mean(v)", "median(v)", "max(v)",   "8000.1"};
  return filled_in(depth > 0 ? random.pick(kSteps) : random.pick(kTerms), [&](char mark) {
    return mark == '#' ? random.pick(kLevels) : random_term_for_floats(random, depth - 1);
  });
}

[[nodiscard]] inline std::string random_formula_for_floats(Random& random, int depth) {
  static constexpr std::array kStatistics{"mean(@)",  "sum(@)",    "min(@)",        "max(@)",
                                          "count(@)", "median(@)", "sqrt(mean(@))", "9/sum(@)"};
  return filled_in(random.pick(kStatistics),
                   [&](char) { return random_term_for_floats(random, depth); });
}

}  // namespace gpufilter::test
