// Reads filter text, and decides a filter's options once the raster is known.
#include "core/text/filter_spec.h"

#include <algorithm>

#include "core/system/error.h"
#include "core/text/expression_option.h"
#include "core/text/sized_filter.h"
#include "core/text/text.h"
#include "core/text/window_options.h"

namespace gpufilter {
namespace {

/// Runs `work`, and puts the filter's name before its errors, which matters in a chain.
template <class Work>
auto naming(const FilterInfo& info, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    throw Error(info.name + ": " + error.what());
  }
}

const OptionInfo& find_option(const FilterInfo& info, std::string_view key) {
  key = trim(key);
  if (const OptionInfo* option = info.option(to_lower(key))) return *option;
  std::vector<std::string> keys;
  keys.reserve(info.options.size());
  for (const OptionInfo& option : info.options) keys.push_back(option.key);
  throw Error("unknown option " + quote(key) + suggestion(key, keys) + "; the options are " +
              list_words(keys, "and"));
}

void add_option(const FilterInfo& info, std::string_view key, std::string_view text,
                OptionValues& values) {
  const OptionInfo& option = find_option(info, key);
  if (values.contains(option.key)) throw Error(option.key + " is given twice");
  if (option.key == "nodata" && info.needs_centre &&
      (equal_ignoring_case(trim(text), "fill") || equal_ignoring_case(trim(text), "holes"))) {
    throw Error("nodata=" + to_lower(trim(text)) +
                " can't work, because this filter needs the centre's value; nodata must be " +
                option.accepts());
  }
  values.emplace(option.key, parse_value(option, text));
}

[[noreturn]] void refuse_part(std::string_view part) {
  throw Error("each option must be key=value, not " + quote(trim(part)) +
              (parse_number(part) ? " (write size=7 for a size, 1.5 for a fraction and [1,3] for "
                                    "a list)"
                                  : ""));
}

/// The value that was given, else the catalogue's default, else `otherwise`.
template <class T>
T setting(const FilterInfo& info, const OptionValues& values, std::string_view key, T otherwise) {
  if (const T* given = find_value<T>(values, key)) return *given;
  const OptionInfo* option = info.option(key);
  if (option == nullptr || option->default_value.empty()) return otherwise;
  return std::get<T>(parse_value(*option, option->default_value));
}

/// The place of the chosen value among the option's. Those of a policy are in the order of its
/// enumeration.
template <class Place>
Place choice(const FilterInfo& info, const OptionValues& values, std::string_view key) {
  const std::vector<std::string>& choices = info.option(key)->choices;
  const auto chosen = std::ranges::find(choices, setting<std::string>(info, values, key, {}));
  return static_cast<Place>(chosen - choices.begin());
}

std::optional<DataType> type_of(const OptionValues& values, DataType source) {
  const auto* name = find_value<std::string>(values, "type");
  if (name == nullptr) return std::nullopt;
  const auto* type = std::ranges::find(kDataTypes, *name, [](DataType t) { return name_of(t); });
  return type != kDataTypes.end() ? *type : source;
}

}  // namespace

FilterSpec::FilterSpec(const FilterInfo& info, OptionValues values)
    : info_(&info), values_(std::move(values)) {
  for (const OptionInfo& option : info.options) {
    if (option.required && !values_.contains(option.key)) {
      throw Error(option.key + " is required, as in " + info.example() + "; it must be " +
                  option.accepts());
    }
  }
  check_window_options(info, values_);
  if (key_in_metres(values_).empty()) static_cast<void>(sized_filter(info, values_, {}));
}

FilterSpec FilterSpec::parse(std::string_view text) {
  const auto [name, options] = split_filter_text(text);
  return from_options(name, options);
}

FilterSpec FilterSpec::from_options(std::string_view name, const OptionTexts& options) {
  size_t length = name.size();
  for (const auto& [key, value] : options) length += key.size() + value.size() + 2;
  check_text_length(length);
  const FilterInfo& info = find_filter(name);
  return naming(info, [&] {
    OptionValues values;
    for (const auto& [key, value] : options) add_option(info, key, value, values);
    return FilterSpec(info, std::move(values));
  });
}

OptionTexts FilterSpec::options() const {
  OptionTexts texts;
  for (const OptionInfo& option : info_->options) {
    const auto given = values_.find(option.key);
    if (given != values_.end()) texts.emplace_back(option.key, format_value(given->second));
  }
  return texts;
}

std::string FilterSpec::text() const {
  std::string text = info_->name;
  for (const auto& [key, value] : options()) text.append(",").append(key).append("=").append(value);
  return text;
}

FilterSpec FilterSpec::with(std::string_view key, std::string_view value) const {
  check_text_length(value.size());
  return naming(*info_, [&] {
    OptionValues values = values_;
    values.erase(find_option(*info_, key).key);
    add_option(*info_, key, value, values);
    return FilterSpec(*info_, std::move(values));
  });
}

FilterSpec FilterSpec::without(std::string_view key) const {
  return naming(*info_, [&] {
    OptionValues values = values_;
    values.erase(to_lower(key));
    return FilterSpec(*info_, std::move(values));
  });
}

std::vector<int> FilterSpec::bands() const {
  return setting<std::vector<int>>(*info_, values_, "bands", {});
}

std::optional<double> FilterSpec::number(std::string_view key) const {
  const auto* given = find_value<double>(values_, key);
  return given != nullptr ? std::optional(*given) : std::nullopt;
}

int FilterSpec::second_band() const { return static_cast<int>(number("with").value_or(0)); }

std::vector<int> FilterSpec::named_bands() const {
  const auto expression = expression_in(values_);
  return expression ? expression->bands() : std::vector<int>();
}

bool FilterSpec::reads_own_band() const {
  const auto expression = expression_in(values_);
  return !expression || expression->reads_own_band();
}

bool FilterSpec::preview() const {
  return setting<std::string>(*info_, values_, "overviews", {}) == "preview";
}

bool FilterSpec::needs_ground() const {
  return measures_ground(*info_, values_) || !key_in_metres(values_).empty();
}

Filter FilterSpec::resolve(DataType source, const Ground& ground) const {
  Filter filter = naming(*info_, [&] { return sized_filter(*info_, values_, ground); });
  filter.nodata =
      info_->keeps_centre ? NodataPolicy::holes : choice<NodataPolicy>(*info_, values_, "nodata");
  filter.edge = choice<EdgePolicy>(*info_, values_, "edge");
  filter.type = type_of(values_, source);
  for (const OptionInfo& option : info_->options) {
    if (!option.own || (option.default_value.empty() && !values_.contains(option.key))) continue;
    if (option.type == OptionType::numbers) {
      filter.classes = setting(*info_, values_, option.key, filter.classes);
    } else if (option.type == OptionType::expression) {
      filter.expression = find_value<WrittenExpression>(values_, option.key)->text;
    } else if (option.type == OptionType::choice) {
      filter.numbers[option.key] = choice<double>(*info_, values_, option.key);
    } else {
      filter.numbers[option.key] = setting(*info_, values_, option.key, 0.0);
    }
  }
  return filter;
}

std::pair<std::string_view, OptionTexts> split_filter_text(std::string_view text) {
  check_text_length(text.size());
  std::optional<std::string_view> rest = text;
  const std::string_view name = take_part(rest, ",");
  const FilterInfo& info = find_filter(name);
  return naming(info, [&] {
    OptionTexts options;
    // Among more options than the filter has, one is unknown or given twice.
    while (rest && options.size() <= info.options.size()) {
      const std::string_view part = take_part(rest, ",");
      const size_t equals = part.find('=');
      if (equals == std::string_view::npos) refuse_part(part);
      options.emplace_back(part.substr(0, equals), part.substr(equals + 1));
    }
    return std::pair{name, std::move(options)};
  });
}

void check_text_length(size_t bytes) {
  if (bytes > kMaxFilterTextBytes) {
    throw Error("a filter text of " + std::to_string(bytes) + " bytes is past the limit of " +
                std::to_string(kMaxFilterTextBytes >> 20) + " MB");
  }
}

}  // namespace gpufilter
