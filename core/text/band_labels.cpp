#include "core/text/band_labels.h"

#include <algorithm>
#include <map>
#include <utility>

#include "core/text/text.h"

namespace gpufilter {
namespace {

std::string plain_label(const FilterSpec& filter, const Ground& ground) {
  const FilterInfo& info = filter.info();
  std::map<std::string, std::string> values;
  for (const OptionInfo& option : info.options) values[option.key] = option.default_value;
  std::string label = info.name;
  bool sized = false;
  for (const auto& [key, value] : filter.options()) {
    const OptionInfo& option = *info.option(key);
    if (option.required && option.takes_list) label.append("_").append(key).append(value);
    sized = sized || key == "size" || key == "radius" || key == "kernel";
    values[key] = value;
  }
  if (values.contains("measure")) label += "_" + values["measure"];
  if (info.window.options == WindowOptions::none) return label;

  const std::string& extent = values[sized ? "radius" : "sigma"];
  if (info.window.options == WindowOptions::radius_only) return label + "_" + values["radius"];
  if (extent.ends_with('m')) return label + "_" + extent;
  const Window cells = filter.resolve(DataType::uint8, ground).window;
  return label + "_" + format_value(Size{cells.width, cells.height});
}

/// The options that could tell the filter from another, as parts of a label.
std::vector<std::string> traits_of(const FilterSpec& filter) {
  std::vector<std::string> traits;
  for (const auto& [key, value] : filter.without("overviews").options()) {
    const OptionType type = filter.info().option(key)->type;
    if (type == OptionType::choice && key != "measure") traits.push_back("_" + value);
    if (type == OptionType::numbers) {
      std::string list = "_" + key + value.substr(1, value.size() - 2);
      std::ranges::replace(list, ',', '_');
      traits.push_back(std::move(list));
    }
    if (type == OptionType::number || key == "inner" || key == "sigma") {
      traits.push_back(std::string("_").append(key).append(value));
    }
  }
  return traits;
}

}  // namespace

std::vector<std::string> band_labels(const Stack& stack, const Ground& ground) {
  std::vector<std::string> labels;
  std::map<std::string, int> sharers;
  std::map<std::pair<std::string, std::string>, int> with_trait;
  for (const FilterSpec& filter : stack.filters()) {
    const std::string& label = labels.emplace_back(plain_label(filter, ground));
    ++sharers[label];
    for (const std::string& trait : traits_of(filter)) ++with_trait[{label, trait}];
  }
  for (size_t i = 0; i < labels.size(); ++i) {
    const std::string plain = labels[i];
    for (const std::string& trait : traits_of(stack.filters()[i])) {
      if (with_trait[{plain, trait}] < sharers[plain]) labels[i] += trait;
    }
  }
  return labels;
}

}  // namespace gpufilter
