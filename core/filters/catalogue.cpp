#include "core/filters/catalogue.h"

#include <algorithm>

#include "core/filters/options.h"
#include "core/plan/filter_planner.h"
#include "core/system/error.h"
#include "core/text/text.h"

namespace gpufilter {
namespace {

constexpr std::string_view kCommonTags =
    "focal, focal statistics, neighborhood, neighbourhood, r.neighbors, moving window, filter, gpu";

FilterInfo describe(const Declaration& declared, PlaneId (*plan)(FilterPlanner&)) {
  FilterInfo info{.name = std::string(declared.name.value),
                  .family = declared.family.value,
                  .title = std::string(declared.title.value),
                  .summary = std::string(declared.summary.value),
                  .help = std::string(declared.help.value),
                  .tags = {std::string(declared.name.value)},
                  .window = declared.window.value,
                  .needs_centre = declared.centre.value == Centre::needed,
                  .keeps_centre = declared.centre.value == Centre::kept,
                  .result = declared.result.value,
                  .ramp = declared.ramp,
                  .empty_window_is_valid = declared.empty_window_is_valid,
                  .on_ground = declared.on_ground,
                  .categories = declared.categories,
                  .inputs = declared.inputs,
                  .gaps = declared.gaps,
                  .bound_to_cells = declared.bound_to_cells,
                  .plan = plan};
  if (!declared.alias.empty()) {
    info.aliases.emplace_back(declared.alias);
    info.tags.emplace_back(declared.alias);
  }
  for (const std::string_view list : {declared.tags.value, kCommonTags}) {
    for (std::optional<std::string_view> rest = list; rest;) {
      info.tags.emplace_back(trim(take_part(rest, ",")));
    }
  }
  info.options = options_for(info, declared.options);
  return info;
}

}  // namespace

std::string OptionInfo::accepts() const {
  switch (type) {
    case OptionType::size:
      return "an odd number of cells from 1 to " + format_number(max) + ", or two as WIDTHxHEIGHT";
    case OptionType::distance:
      return "a number of cells from " + format_number(min) + " to " + format_number(max) +
             ", or a ground distance such as 90m or 2km";
    case OptionType::number:
      return (numbers == Numbers::whole ? "a whole number from " : "a number from ") +
             format_number(min) + " to " + format_number(max) +
             (numbers == Numbers::not_zero ? " other than 0" : "");
    case OptionType::choice:
      return list_words(choices, "or");
    case OptionType::kernel:
      return "a list of rows with odd sides, such as " + example;
    case OptionType::numbers:
      return "a number or a list of up to " + std::to_string(kMaxNumbers) + ", such as " + example;
    case OptionType::expression:
      return "a formula such as " + example;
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

std::span<const FilterInfo> catalogue() {
  // Never destroyed: a host may still read datasets while the process exits.
  static const auto* const all = []<class... Filters>(FilterList<Filters...> /*all*/) {
    return new std::vector{describe(
        Filters::kDeclared, [](FilterPlanner& planner) { return Filters::plan(planner); })...};
  }(AllFilters{});
  return *all;
}

std::vector<const Family*> families() {
  std::vector<const Family*> found;
  for (const FilterInfo& info : catalogue()) {
    if (std::ranges::count(found, info.family) == 0) found.push_back(info.family);
  }
  return found;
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
