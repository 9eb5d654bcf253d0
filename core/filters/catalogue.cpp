// Looks filters and options up in the catalogue. The entries are in catalogue_entries.cpp.
#include "core/filters/catalogue.h"

#include <algorithm>

#include "core/system/error.h"
#include "core/text/text.h"

namespace gpufilter {

std::string OptionInfo::accepts() const {
  switch (type) {
    case OptionType::size:
      return "an odd number of cells from 1 to " + format_number(max) + ", or two as WIDTHxHEIGHT";
    case OptionType::distance:
      return "a number of cells from 0 to " + format_number(max) +
             ", or the map's metres such as 90m";
    case OptionType::number:
      return "a number from " + format_number(min) + " to " + format_number(max);
    case OptionType::choice:
      return list_words(choices, "or");
    case OptionType::kernel:
      return "a list of rows with odd sides, such as " + example;
    case OptionType::bands:
      break;
  }
  return "a list of band numbers, counted from 1, such as " + example;
}

const OptionInfo* FilterInfo::option(std::string_view key) const {
  const auto found = std::ranges::find(options, key, &OptionInfo::key);
  return found == options.end() ? nullptr : &*found;
}

std::string FilterInfo::example() const {
  std::string text = name;
  for (const OptionInfo& entry : options) {
    if (entry.required) text += "," + entry.key + "=" + entry.example;
  }
  return text;
}

const FilterInfo& filter_info(Kind kind) {
  return *std::ranges::find(catalogue(), kind, &FilterInfo::kind);
}

const FilterInfo& find_filter(std::string_view name) {
  name = trim(name);
  const auto matches = [&](const std::string& known) { return equal_ignoring_case(name, known); };
  for (const FilterInfo& info : catalogue()) {
    if (matches(info.name) || std::ranges::any_of(info.aliases, matches)) return info;
  }

  std::vector<std::string> names;
  for (const FilterInfo& info : catalogue()) {
    names.push_back(info.name);
    names.insert(names.end(), info.aliases.begin(), info.aliases.end());
  }
  throw Error("unknown filter " + quote(name) + suggestion(name, names) +
              "; a filter is written as median,size=5, and the names are " +
              list_words(names, "and"));
}

}  // namespace gpufilter
