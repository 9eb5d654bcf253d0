// The value of one option, read from text and written back.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/filters/catalogue.h"
#include "core/raster/geometry.h"

namespace gpufilter {

class Expression;

struct Distance {
  double length = 0;
  bool metres = false;  ///< else cells
  bool kilo = false;

  /// In cells or in metres.
  [[nodiscard]] double plain() const { return kilo ? 1000 * length : length; }

  bool operator==(const Distance&) const = default;
};

struct Kernel {
  int width = 0;
  int height = 0;
  std::vector<double> weights;  ///< top row first

  bool operator==(const Kernel&) const = default;
};

struct WrittenExpression {
  std::string text;  ///< canonical
  std::shared_ptr<const Expression> graph;

  bool operator==(const WrittenExpression& other) const { return text == other.text; }
};

/// One alternative for each OptionType. A choice is held as the catalogue spells it.
using OptionValue = std::variant<Size, Distance, double, std::string, Kernel, std::vector<int>,
                                 std::vector<double>, WrittenExpression>;

/// The options that were given, by key.
using OptionValues = std::map<std::string, OptionValue, std::less<>>;

/// Throws Error, naming the option and what it accepts.
[[nodiscard]] OptionValue parse_value(const OptionInfo& option, std::string_view text);

/// The canonical text of a value.
[[nodiscard]] std::string format_value(const OptionValue& value);

/// Throws Error unless both sides are odd and within the limit, and some weight is not zero.
void check_kernel(const Kernel& kernel);

/// The value given for `key`, or null.
template <class T>
[[nodiscard]] const T* find_value(const OptionValues& values, std::string_view key) {
  const auto found = values.find(key);
  return found == values.end() ? nullptr : &std::get<T>(found->second);
}

}  // namespace gpufilter
