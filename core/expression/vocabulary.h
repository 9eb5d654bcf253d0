// The names and signs of a formula. They are those of muparser as GDAL sets it up, and ours for the
// window.
#pragma once

#include <array>
#include <limits>
#include <numbers>
#include <string_view>
#include <utility>

#include "core/expression/operations.h"

namespace gpufilter::vocabulary {

struct Infix {
  std::string_view text;
  int level;  ///< the higher binds tighter
  Op op;
  bool swaps = false;
};

/// A sign comes before those that it starts with.
inline constexpr std::array kInfixes{
    Infix{"||", 1, Op::either},        Infix{"&&", 2, Op::both},    Infix{"<=", 3, Op::at_most},
    Infix{">=", 3, Op::at_most, true}, Infix{"<", 3, Op::below},    Infix{">", 3, Op::below, true},
    Infix{"==", 3, Op::equal},         Infix{"!=", 3, Op::unequal}, Infix{"+", 4, Op::add},
    Infix{"-", 4, Op::subtract},       Infix{"*", 5, Op::multiply}, Infix{"/", 5, Op::divide}};

struct Name {
  std::string_view text;
  Op op;
  Op of_several = Op::copy;  ///< joins two or more arguments, unless it is `copy`
  double number = 0;
};

inline constexpr double kNotANumber = std::numeric_limits<double>::quiet_NaN();

inline constexpr std::array kNames{
    Name{"c", Op::at},
    Name{"v", Op::cell},
    Name{"x", Op::x},
    Name{"y", Op::y},
    Name{"d", Op::distance},
    Name{"w", Op::weight},
    Name{"dx", Op::cell_width},
    Name{"dy", Op::cell_height},
    Name{.text = "_pi", .op = Op::number, .number = std::numbers::pi},
    Name{.text = "_e", .op = Op::number, .number = std::numbers::e},
    Name{.text = "nan", .op = Op::number, .number = kNotANumber},
    Name{.text = "nodata", .op = Op::number, .number = kNotANumber}};

inline constexpr std::array kFunctions{Name{"at", Op::at},
                                       Name{"mean", Op::mean},
                                       Name{"sum", Op::sum, Op::add},
                                       Name{"min", Op::min, Op::lesser},
                                       Name{"max", Op::max, Op::greater},
                                       Name{"count", Op::count},
                                       Name{"stddev", Op::stddev},
                                       Name{"variance", Op::variance},
                                       Name{"median", Op::median},
                                       Name{"avg", Op::copy, Op::add},
                                       Name{"abs", Op::abs},
                                       Name{"sqrt", Op::sqrt},
                                       Name{"sign", Op::sign},
                                       Name{"rint", Op::rint},
                                       Name{"isnan", Op::is_missing},
                                       Name{"isnodata", Op::is_missing},
                                       Name{"fmod", Op::fmod},
                                       Name{"exp", Op::exp},
                                       Name{"log", Op::log},
                                       Name{"ln", Op::log},
                                       Name{"log2", Op::log2},
                                       Name{"log10", Op::log10},
                                       Name{"sin", Op::sin},
                                       Name{"cos", Op::cos},
                                       Name{"tan", Op::tan},
                                       Name{"asin", Op::asin},
                                       Name{"acos", Op::acos},
                                       Name{"atan", Op::atan},
                                       Name{"atan2", Op::atan2},
                                       Name{"sinh", Op::sinh},
                                       Name{"cosh", Op::cosh},
                                       Name{"tanh", Op::tanh},
                                       Name{"asinh", Op::asinh},
                                       Name{"acosh", Op::acosh},
                                       Name{"atanh", Op::atanh}};

/// What people bring from other languages, and how to write it here.
inline constexpr auto kHabits = std::to_array<std::pair<std::string_view, std::string_view>>(
    {{"**", "a power is a^b"},
     {"pow", "a power is a^b"},
     {"%", "a remainder is fmod(a,b)"},
     {"=", "equality is a==b"},
     {"=>", "write >= or <="},
     {"!", "the opposite of a is a==0"},
     {"not", "the opposite of a is a==0"},
     {"&", "write &&"},
     {"and", "write &&"},
     {"|", "write ||"},
     {"or", "write ||"},
     {"if", "a choice is (test?a:b)"},
     {"where", "a choice is (test?a:b)"},
     {"e", "write _e"},
     {"inf", "write 1/0"},
     {"sd", "write stddev"},
     {"n", "the number of cells is count(v)"},
     {"average", "write mean"},
     {"range", "write max(v)-min(v)"},
     {"isnull", "write isnan"},
     {"null", "write nan"},
     {"sqr", "a square is a^2, and a root sqrt(a)"},
     {"int", "write a-fmod(a,1)"},
     {"round", "write rint"},
     {"floor", "write rint(a-0.5)"},
     {"ceil", "write -rint(-a-0.5)"},
     {"a", "the bands are B1, B2 and so on"},
     {"b", "the bands are B1, B2 and so on"},
     {"[", "a neighbour is at(x,y)"},
     {",", "a formula gives one value, and fractions take a point"},
     {"\"", "leave out the quotes"},
     {"'", "leave out the quotes"}});

}  // namespace gpufilter::vocabulary
