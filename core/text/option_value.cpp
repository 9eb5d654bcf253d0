// The value of one option, read from text and written back.
#include "core/text/option_value.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/expression/parser.h"
#include "core/system/error.h"
#include "core/text/text.h"

namespace gpufilter {
namespace {

/// Keeps a weight, and a sum of all of them, within Float32.
constexpr double kLargestWeight = 1e30;

[[noreturn]] void refuse(const OptionInfo& option, std::string_view text,
                         const std::string& remark = "") {
  throw Error(option.key + " must be " + option.accepts() + ", not " + quote(text) + remark);
}

Size parse_size(const OptionInfo& option, std::string_view text) {
  const auto side = [&](std::string_view part) {
    const std::optional<int64_t> cells = parse_integer(part);
    if (!cells || *cells < 1) refuse(option, text);
    if (static_cast<double>(*cells) > option.max) refuse(option, text, " (past the limit)");
    if (*cells % 2 == 0) {
      refuse(option, text,
             " (a window needs a centre: try " + std::to_string(*cells - 1) + " or " +
                 std::to_string(*cells + 1) + ")");
    }
    return *cells;
  };
  const size_t cross = text.find_first_of("xX");
  const int64_t width = side(text.substr(0, cross));
  return {width, cross == std::string_view::npos ? width : side(text.substr(cross + 1))};
}

Distance parse_distance(const OptionInfo& option, std::string_view text) {
  const std::string lower = to_lower(text);
  const bool kilometres = lower.ends_with("km");
  const bool metres = lower.ends_with('m');
  const size_t unit = (kilometres ? 1 : 0) + (metres ? 1 : 0);
  const std::optional<double> length = parse_number(text.substr(0, text.size() - unit));
  // A radius's upper limit depends on the shape and the cell size, so the window checks it.
  if (!length || *length < 0) refuse(option, text);
  if (metres ? *length == 0 && option.min > 0 : *length < option.min) refuse(option, text);
  if (option.key == "sigma" && !metres && *length > option.max) refuse(option, text);
  return {*length, metres, kilometres};
}

double parse_bounded(const OptionInfo& option, std::string_view text) {
  const std::optional<double> value = parse_number(text);
  if (!value || *value < option.min || *value > option.max) refuse(option, text);
  if (option.numbers == Numbers::whole && *value != std::floor(*value)) refuse(option, text);
  if (option.numbers == Numbers::not_zero && *value == 0) refuse(option, text);
  return *value;
}

std::string parse_choice(const OptionInfo& option, std::string_view text) {
  // Newer versions of GDAL call Byte UInt8.
  if (option.key == "type" && equal_ignoring_case(text, "UInt8")) text = name_of(DataType::uint8);
  if (option.key == "ties" && equal_ignoring_case(text, "center")) text = "centre";
  for (const std::string& choice : option.choices) {
    if (equal_ignoring_case(text, choice)) return choice;
  }
  refuse(option, text, suggestion(text, option.choices));
}

[[noreturn]] void refuse_kernel_side() {
  throw Error("kernel is past the limit of " + std::to_string(kMaxKernelSide) +
              " rows and as many columns");
}

/// Returns how many weights the row held.
int append_row(std::optional<std::string_view> cells, Kernel& kernel) {
  int count = 0;
  while (cells) {
    if (++count > kMaxKernelSide) refuse_kernel_side();
    const std::string_view cell = trim(take_part(cells, ","));
    const std::optional<double> weight = parse_number(cell);
    if (!weight) {
      throw Error("kernel must be a list of rows of finite numbers, but row " +
                  std::to_string(kernel.height) + " holds " + quote(cell));
    }
    kernel.weights.push_back(*weight);
  }
  return count;
}

Kernel parse_kernel(const OptionInfo& option, std::string_view text) {
  std::optional<std::string_view> rows = inside_brackets(text);
  if (!rows) refuse(option, text);
  Kernel kernel;
  while (rows) {
    if (++kernel.height > kMaxKernelSide) refuse_kernel_side();
    const std::optional<std::string_view> cells = inside_brackets(take_part(rows, ","));
    if (!cells) refuse(option, text);
    const int count = append_row(cells, kernel);
    if (kernel.height == 1) kernel.width = count;
    if (count != kernel.width) {
      throw Error("kernel rows must all have the same length, but row 1 has " +
                  std::to_string(kernel.width) + " weights and row " +
                  std::to_string(kernel.height) + " has " + std::to_string(count));
    }
  }
  check_kernel(kernel);
  return kernel;
}

std::vector<int> parse_bands(const OptionInfo& option, std::string_view text) {
  std::optional<std::string_view> rest = inside_brackets(text).value_or(text);
  std::vector<int> bands;
  std::set<int64_t> seen;
  while (rest) {
    const std::optional<int64_t> band = parse_integer(take_part(rest, ","));
    if (!band || *band < 1 || static_cast<double>(*band) > option.max) refuse(option, text);
    if (!seen.insert(*band).second) {
      throw Error(option.key + " lists band " + std::to_string(*band) + " twice");
    }
    bands.push_back(static_cast<int>(*band));
  }
  return bands;
}

std::vector<double> parse_numbers(const OptionInfo& option, std::string_view text) {
  std::vector<double> numbers;
  for (std::optional<std::string_view> rest = inside_brackets(text).value_or(text); rest;) {
    const std::string_view part = trim(take_part(rest, ","));
    const std::optional<double> number = parse_number(part);
    if (!number || numbers.size() == kMaxNumbers) refuse(option, text);
    if (*number < option.min || *number > option.max) {
      refuse(option, part, " (past the limit of " + format_number(option.max) + ")");
    }
    numbers.push_back(*number);
  }
  return numbers;
}

template <class Item>
std::string bracketed(size_t count, const Item& item) {
  std::string text = "[";
  for (size_t i = 0; i < count; ++i) {
    if (i > 0) text += ',';
    text += item(i);
  }
  return text + "]";
}

struct Formatter {
  std::string operator()(const Size& size) const {
    const std::string width = std::to_string(size.width);
    return size.width == size.height ? width : width + "x" + std::to_string(size.height);
  }
  std::string operator()(const Distance& distance) const {
    return format_number(distance.length) + (distance.kilo ? "k" : "") +
           (distance.metres ? "m" : "");
  }
  std::string operator()(double number) const { return format_number(number); }
  std::string operator()(const std::string& choice) const { return choice; }
  std::string operator()(const WrittenExpression& expression) const { return expression.text; }
  std::string operator()(const Kernel& kernel) const {
    return bracketed(kernel.height, [&](size_t row) {
      return bracketed(kernel.width, [&](size_t column) {
        return format_number(kernel.weights[row * kernel.width + column]);
      });
    });
  }
  std::string operator()(const std::vector<int>& bands) const {
    return bracketed(bands.size(), [&](size_t i) { return std::to_string(bands[i]); });
  }
  std::string operator()(const std::vector<double>& numbers) const {
    return bracketed(numbers.size(), [&](size_t i) { return format_number(numbers[i]); });
  }
};

}  // namespace

OptionValue parse_value(const OptionInfo& option, std::string_view text) {
  text = trim(text);
  switch (option.type) {
    case OptionType::size:
      return parse_size(option, text);
    case OptionType::distance:
      return parse_distance(option, text);
    case OptionType::number:
      return parse_bounded(option, text);
    case OptionType::choice:
      return parse_choice(option, text);
    case OptionType::kernel:
      return parse_kernel(option, text);
    case OptionType::numbers:
      return parse_numbers(option, text);
    case OptionType::expression:
      return WrittenExpression{canonical_expression(text),
                               std::make_shared<const Expression>(parse_expression(text))};
    case OptionType::bands:
      break;
  }
  return parse_bands(option, text);
}

std::string format_value(const OptionValue& value) { return std::visit(Formatter{}, value); }

void check_kernel(const Kernel& kernel) {
  if (std::max(kernel.width, kernel.height) > kMaxKernelSide) refuse_kernel_side();
  if (kernel.width % 2 == 0 || kernel.height % 2 == 0) {
    throw Error("kernel must have odd sides, so that it has a centre, but it is " +
                std::to_string(kernel.width) + " wide and " + std::to_string(kernel.height) +
                " high; add a row or column of zeros");
  }
  double largest = 0;
  for (const double weight : kernel.weights) largest = std::max(largest, std::abs(weight));
  if (largest == 0) throw Error("kernel must have a weight that is not zero");
  if (largest > kLargestWeight) {
    throw Error("kernel weights must lie within the limit of " + format_number(kLargestWeight) +
                " either side of zero");
  }
}

}  // namespace gpufilter
