// The parameters of a feature stack, and their values as a stack: several filters, each over
// several windows.
// SPDX-License-Identifier: GPL-2.0-or-later
#include "qgis_plugin/toolbox/feature_stack.h"

#include <qgsprocessingparameters.h>

#include <QRegularExpression>
#include <algorithm>
#include <format>

#include "core/system/error.h"
#include "core/text/text.h"
#include "qgis_plugin/compatibility.h"
#include "qgis_plugin/toolbox/filter_list.h"

namespace gpufilter::qgis {
namespace {

constexpr const char* kFeatureFilters = "FILTERS";
constexpr const char* kWindows = "WINDOWS";
constexpr const char* kOtherFilters = "OTHER_FILTERS";

/// An option that the stack offers once, for all the filters that have it.
struct SharedOption {
  const FilterInfo& declarer;
  OptionInfo option;

  [[nodiscard]] bool applies_to(const FilterInfo& filter) const {
    return option.own ? &filter == &declarer : filter.option(option.key) != nullptr;
  }
};

std::vector<SharedOption> shared_options() {
  const FilterInfo& plainest = find_filter("median");
  const FilterInfo& texture = find_filter("texture");
  OptionInfo shape = *plainest.option("shape");
  std::erase(shape.choices, "annulus");  // no one hole suits several windows
  shape.help =
      "A circle holds the cells whose centres lie within the radius. Filters that take no shape, "
      "such as texture, keep their own.";
  OptionInfo measure = *texture.option("measure");
  measure.label = "Texture measures";
  measure.help = "If texture is among the filters, it gives a band for each of these.";
  return {{plainest, shape},
          {texture, measure},
          {plainest, *plainest.option("nodata")},
          {plainest, *plainest.option("edge")},
          {plainest, *plainest.option("bands")}};
}

struct WindowList {
  QStringList items;
  bool radii = false;
};

WindowList read_windows(const Values& values) {
  const std::string advice =
      "; give sizes in cells, as in 3, 7, 15, or radii, as in 90m, 300m, 1km";
  QString text = values.text(kWindows).toLower();
  text.replace(QRegularExpression(R"(\s*[x×]\s*(?=\d))"), "x");
  text.replace(QRegularExpression(R"(\s*(k?)(?:ilo)?m(?:etres?|eters?)?\b)"), R"(\1m)");
  text.remove(QRegularExpression(R"(\s*cells?\b)"));
  WindowList windows{listed_words(text)};
  windows.items.removeDuplicates();
  if (windows.items.isEmpty()) throw Error(kWindows + std::string(" is empty") + advice);
  const auto has_unit = [](const QString& item) { return item.endsWith('m'); };
  windows.radii = std::ranges::any_of(windows.items, has_unit);
  // "90, 300m" and "1,5km" can each be read in two ways.
  const auto bare = std::ranges::find_if_not(windows.items, has_unit);
  if (windows.radii && bare != windows.items.end()) {
    throw Error(kWindows + std::string(" has radii, but ") + quote(bare->toStdString()) +
                " has no unit" + advice);
  }
  return windows;
}

/// The radius that reaches as far as a window of that size.
QString radius_for(const QString& size, const FilterInfo& filter, OptionTexts options) {
  const OptionInfo any{.key = "size", .type = OptionType::size, .max = kLargeWindow.max_side};
  const auto sides = std::get<Size>(parse_value(any, size.toStdString()));
  if (sides.width != sides.height || sides.width == 1) {
    throw Error("it takes only a radius, so a size must be square and at least 3, not " +
                quote(size.toStdString()));
  }
  const std::string radius = std::to_string(sides.width / 2);
  options.emplace_back("radius", radius);
  try {
    static_cast<void>(Stack::from_options(filter.name, options));
  } catch (const Error& error) {
    throw Error(std::format("it can't work at the size {} in {}, which is a radius of {} ({})",
                            sides.width, kWindows, radius, error.what()));
  }
  return QString::fromStdString(radius);
}

/// One filter's part of the stack. The options that it comes with win over the shared ones.
std::string member_text(const FilterInfo& filter, OptionTexts options, const WindowList& windows,
                        const Values& values) {
  const auto gives = [&](std::string_view key) {
    return std::ranges::any_of(
        options, [&](const auto& given) { return equal_ignoring_case(trim(given.first), key); });
  };
  const bool has_window = gives("size") || gives("radius") || gives("kernel") || gives("sigma");
  if (!has_window && filter.option("radius") != nullptr) {
    const bool sizes = !windows.radii && filter.option("size") != nullptr;
    QStringList items = windows.items;
    if (!windows.radii && !sizes) {
      for (QString& item : items) item = radius_for(item, filter, options);
    }
    // Even a list of one gives the bands names.
    options.emplace(options.begin(), sizes ? "size" : "radius",
                    '[' + items.join(',').toStdString() + ']');
  }
  for (const SharedOption& shared : shared_options()) {
    const OptionInfo& option = shared.option;
    if (!shared.applies_to(filter) || gives(option.key)) continue;
    if (option.key == "shape" && gives("kernel")) continue;
    const std::string text = option_text(shared.declarer, option, values);
    if (text.empty() || text == option.default_value) continue;
    if (!is_list(option, text)) static_cast<void>(parse_value(option, text));
    options.emplace_back(option.key, text);
  }
  return Stack::from_options(filter.name, options).text();
}

std::vector<std::pair<const FilterInfo*, OptionTexts>> read_members(const Values& values) {
  std::vector<std::pair<const FilterInfo*, OptionTexts>> members;
  const QString names = values.text(kFeatureFilters);
  if (names.contains('=')) {
    throw Error(kFeatureFilters +
                std::string(" takes only names; write a filter with options in ") + kOtherFilters);
  }
  for (const QString& name : listed_words(names)) {
    const FilterInfo& filter = find_filter(name.toStdString());
    if (const OptionInfo* option = required_option(filter)) {
      throw Error(filter.name + " needs " + option->key + ", so write it in " + kOtherFilters +
                  ", as in " + filter.example());
    }
    const auto is_it = [&](const auto& member) { return member.first == &filter; };
    if (std::ranges::none_of(members, is_it)) members.emplace_back(&filter, OptionTexts{});
  }
  const std::string others = values.text(kOtherFilters).toStdString();
  for (std::optional<std::string_view> rest = others; rest;) {
    const std::string_view text = trim(take_part(rest, ";\r\n"));
    if (text.empty()) continue;
    auto [name, options] = split_filter_text(text);
    members.emplace_back(&find_filter(name), std::move(options));
  }
  if (members.empty()) {
    throw Error(kFeatureFilters + std::string(" is empty; name some filters, as in mean, stddev"));
  }
  return members;
}

}  // namespace

std::vector<Parameter> feature_parameters() {
  std::vector<Parameter> all;
  const auto add_text = [&](const char* name, const QString& label, const QString& help,
                            bool optional) -> QgsProcessingParameterDefinition& {
    all.push_back(
        std::make_unique<QgsProcessingParameterString>(name, label, QVariant(), false, optional));
    all.back()->setHelp(help);
    return *all.back();
  };
  QStringList names;
  for (const FilterInfo& filter : catalogue()) {
    if (required_option(filter) == nullptr) names.append(filter.name.c_str());
  }
  // Text, since the numbers of a list of choices would shift as filters are added.
  auto& filters =
      add_text(kFeatureFilters, "Filters",
               "Names with commas between them, in the order of their bands. They are " +
                   names.join(", ") + ".",
               false);
  filters.setGuiDefaultValueOverride("mean, stddev");
  filters.setMetadata({{"widget_wrapper", QVariantMap{{"widget_type", kFilterList}}}});
  add_text(kWindows, "Windows: sizes in cells, or radii such as 90m, 1km",
           "Odd sizes in cells, as in 3, 7, 15, or radii that each have a unit, as in 90m, 300m, "
           "1km.",
           false)
      .setGuiDefaultValueOverride("5, 11, 21");
  for (const SharedOption& shared : shared_options()) {
    std::ranges::move(option_parameters(shared.declarer, shared.option), std::back_inserter(all));
  }
  auto& others = add_text(
      kOtherFilters, "Other filters, with their options",
      "Filter texts with ; between them, as in percentile,q=[10,90]; fraction,classes=41. They "
      "take the windows and the options above, unless they give their own.",
      true);
  others.setFlags(others.flags() | kAdvanced);
  return all;
}

Stack read_features(const Values& values) {
  const auto members = read_members(values);
  const WindowList windows = read_windows(values);
  std::string text;
  for (const auto& [filter, options] : members) {
    try {
      text += member_text(*filter, options, windows, values) + ';';
    } catch (const Error& error) {
      const std::string message = error.what();
      throw Error(message.starts_with(filter->name) ? message : filter->name + ": " + message);
    }
  }
  return Stack::parse(text);
}

}  // namespace gpufilter::qgis
