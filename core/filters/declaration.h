// What a filter's declaration consists of. docs/architecture.md shows how to write one.
#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "core/kernels/measures.h"
#include "core/raster/policies.h"
#include "core/raster/rays.h"

namespace gpufilter {

/// A field with no default: a declaration that leaves it out doesn't compile.
template <class T>
struct Required {
  template <std::convertible_to<T> From>
  constexpr Required(const From& given) : value(given) {}  // NOLINT(google-explicit-constructor)

  T value;
};

/// A group of filters in menus and in the manual.
struct Family {
  std::string_view id;  ///< lower case, and stable
  std::string_view title;
  std::string_view summary;
  std::string_view formulas{};  ///< Markdown for the manual, if the summaries don't say it all
};

/// What a result is. Its type, scale, units and palette follow from this.
enum class Quantity : uint8_t {
  source_value,  ///< one of the window's values, or between two of them by rank
  level,         ///< computed, and lies among the source's values
  amount,        ///< in the source's units but not on its level: a difference, spread or total
  square,        ///< in the square of the source's units
  ratio,         ///< without units
  count,         ///< a whole number, never negative
  angle,         ///< in degrees
  steepness,     ///< in the unit that the filter's `measure` names
  curvature,     ///< per unit of height
  shade,         ///< a brightness from 1 to 255
  category,      ///< one of the declaration's `categories`, counted from 1
};

/// How a result that has no categories, and is not on its source's level, is best coloured.
enum class Ramp : uint8_t {
  by_values,  ///< diverging if they have both signs
  diverging,  ///< about zero
  cyclic      ///< from 0 to 360
};

struct Category {
  std::string_view name;
  std::array<uint8_t, 3> colour;  ///< red, green and blue
};

enum class WindowOptions : uint8_t { all, rectangle, kernel_only, radius_only, none };

enum class Weights : uint8_t {
  none,      ///< a kernel only marks the cells that belong
  kernel,    ///< a kernel gives weights
  gaussian,  ///< by distance; the filter takes `sigma`
};

struct WindowRule {
  int max_side = 0;
  Weights weights = Weights::none;
  WindowOptions options = WindowOptions::all;
  std::span<const double> fixed{};  ///< the weights of a 3 by 3 window that takes no options
  int max_round_side = 0;  ///< for shapes other than rectangles, if that is less than `max_side`
  std::string_view default_extent = "3";  ///< the size or, for `radius_only`, the radius
  std::string_view default_inner{};       ///< for `radius_only`; without one it takes no `inner`
  int min_side = 1;
  int fitted_terms = 0;  ///< of a surface that the window's cells must be able to fix
  RayRule::Kind rays = RayRule::Kind::none;

  [[nodiscard]] constexpr WindowRule with(Weights given) const {
    WindowRule rule = *this;
    rule.weights = given;
    return rule;
  }
};

/// For filters whose cost grows with the window's area, or with its rim.
inline constexpr WindowRule kSmallWindow{301};
/// For filters whose cost hardly grows with a rectangle's size, and only with the radius of a
/// circle.
inline constexpr WindowRule kLargeWindow{4097};

enum class Centre : uint8_t {
  unused,
  needed,  ///< the result depends on the centre's value, so it can't fill voids
  kept     ///< only invalid centres get a result, as under `nodata=holes`
};

/// What a filter reads besides the band that it gives a result for.
enum class Inputs : uint8_t {
  own,
  with_second,  ///< the band that `with` names
  all_bands,    ///< every band that it filters
  named_bands   ///< those that its expression names, if any; it then gives one result
};

/// Why a window with valid cells may yet have no result.
enum class Gaps : uint8_t {
  none,
  by_layout,  ///< which of its cells are valid
  by_value
};

enum class Numbers : uint8_t { any, whole, not_zero, several };

/// One of a filter's own options. A number's bounds should keep its squares and quotients within
/// Float32.
struct OwnOption {
  std::string_view key;  ///< lower case
  std::string_view label;
  std::string_view help;
  double min = 0;
  double max = 0;
  std::string_view default_value{};  ///< without one, the option is required unless `optional`
  std::string_view example;
  bool optional = false;
  bool takes_list = false;  ///< whether a list of values makes a stack
  Numbers numbers = Numbers::any;
  std::string_view choices{};  ///< with commas between; the number is then the place of one
  bool is_expression = false;  ///< a user's formula, in place of a number
};

struct Declaration {
  Required<std::string_view> name;
  std::string_view alias{};
  Required<const Family*> family;
  Required<std::string_view> title;    ///< for a menu: "Standard deviation"
  Required<std::string_view> summary;  ///< one line: what it computes
  Required<std::string_view> help;     ///< plain text: what it is for
  Required<std::string_view> tags;     ///< words to search by, with commas between
  std::array<const OwnOption*, 5> options{};
  Required<WindowRule> window;
  Required<Centre> centre;
  Required<Quantity> result;
  Ramp ramp = Ramp::by_values;
  bool empty_window_is_valid = false;
  bool on_ground = false;  ///< whether its arithmetic needs the cells' size and orientation
  std::span<const Category> categories{};
  Inputs inputs = Inputs::own;
  Gaps gaps = Gaps::none;
  bool bound_to_cells = false;  ///< whether on coarser cells it would measure something else
};

/// A plane's scale and offset, for formulas that get its stored values.
struct Unscale {
  double scale;
  double offset;

  static Unscale of(const Encoding& encoding) { return {encoding.scale, encoding.offset}; }

  template <class Real>
  GPUFILTER_HD Real operator()(Real stored) const {
    return stored * static_cast<Real>(scale) + static_cast<Real>(offset);
  }
};

/// Numbers one of a plan's planes.
using PlaneId = int;

/// How one of a filter's passes departs from the usual, which is its window over its input.
struct PassOptions {
  PlaneId over = -1;               ///< another plane to take the window's cells from
  std::vector<PlaneId> beside{};   ///< the planes that follow that one, if the measure has several
  std::optional<Window> window{};  ///< in place of the filter's
  std::optional<NodataPolicy> nodata{};
  bool own_centres = false;        ///< takes centres from `over`, and not from the filter's input
  bool mirrored = false;           ///< turns the window by half a circle
  bool missing_is_centre = false;  ///< for sums: a missing cell counts as the centre
};

/// A filter is a type with a `static constexpr Declaration kDeclared`, and a
/// `static PlaneId plan(auto& planner)` that adds its passes through a FilterPlanner.
///
/// One that has arithmetic of its own is also a formula: it has a `static constexpr Measure
/// kMeasure`, the function that Measure calls for, and members as large as four doubles at most. A
/// type with only those is a formula that serves as a step of some filter.
template <class Type>
concept HasFormula = requires { Type::kMeasure; };

template <class Type>
inline constexpr bool kNeedsCentre = Type::kDeclared.centre.value == Centre::needed;

template <class... Filters>
struct FilterList {
  template <class... Others>
  constexpr FilterList<Filters..., Others...> operator+(FilterList<Others...> /*others*/) const {
    return {};
  }
};

}  // namespace gpufilter
