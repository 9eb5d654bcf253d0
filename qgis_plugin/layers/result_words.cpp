// A chain in words, for a layer's name and its properties.
// SPDX-License-Identifier: GPL-2.0-or-later
#include "qgis_plugin/layers/result_words.h"

#include <QStringList>
#include <algorithm>
#include <map>

#include "core/expression/parser.h"
#include "gdal_plugin/command/open_values.h"

namespace gpufilter::qgis {
namespace {

QString elided(const QString& text, int longest) {
  return text.size() > longest ? text.left(longest - 1) + "…" : text;
}

QString spoken(const std::string& word) { return QString::fromStdString(word).replace('_', ' '); }

QString unwrapped(const QString& formula) {
  for (int i = 0, depth = 0; i + 1 < formula.size(); ++i) {
    if (formula[i] == '(') ++depth;
    if (formula[i] == ')') --depth;
    if (depth == 0) return formula;
  }
  return formula.startsWith('(') ? unwrapped(formula.mid(1, formula.size() - 2)) : formula;
}

bool has_statistic(const std::string& formula) {
  const Expression graph = parse_expression(formula);
  return std::ranges::any_of(graph.parts(graph.root()),
                             [&](NodeId node) { return is_statistic(graph[node].op); });
}

/// The options that were given, and the default measure and window.
std::map<std::string, std::string> options_to_name(const FilterSpec& filter) {
  const OptionTexts given = filter.options();
  std::map<std::string, std::string> values(given.begin(), given.end());
  const bool usual_window = !values.contains("size") && !values.contains("radius") &&
                            !values.contains("sigma") && !values.contains("kernel") &&
                            (!values.contains("expr") || has_statistic(values["expr"]));
  for (const OptionInfo& option : filter.info().options) {
    const bool of_window =
        option.type == OptionType::size || option.key == "radius" || option.key == "sigma";
    if (!option.default_value.empty() && (of_window ? usual_window : option.key == "measure")) {
      values.try_emplace(option.key, option.default_value);
    }
  }
  return values;
}

/// The filter's name, what it must be told, and the size of its window.
QString filter_label(const FilterSpec& filter) {
  constexpr int kLongestValue = 28;
  QStringList words{spoken(filter.info().name)};
  const auto values = options_to_name(filter);
  for (const OptionInfo& option : filter.info().options) {
    const auto found = values.find(option.key);
    if (found == values.end()) continue;
    const auto& [key, value] = *found;
    const QString text = elided(unwrapped(QString::fromStdString(value)), kLongestValue);
    if (option.type == OptionType::expression) {
      // In places QGIS shows a layer's name as HTML.
      if (!text.contains('<')) words.front() = text;
    } else if (key == "size" || option.type == OptionType::numbers) {
      words.append(text);
    } else if (key == "radius") {
      words.append(text.endsWith('m') ? text : 'r' + text);
    } else if (key == "sigma") {
      words.append("σ" + text);
    } else if (key == "measure") {
      words.append(spoken(value));
    } else if (option.required && option.takes_list) {
      words.append(spoken(key) + text);
    }
  }
  return words.join(' ');
}

QString link_label(const Stack& link) {
  if (link.filters().size() == 1) return filter_label(link.filters().front());
  QStringList names;
  for (const FilterSpec& filter : link.filters()) names.append(spoken(filter.info().name));
  names.removeDuplicates();
  return names.size() > 3 ? QString("stack of %1").arg(link.filters().size())
                          : names.join('/') + " stack";
}

}  // namespace

QString short_label(const Chain& chain) {
  QStringList labels;
  for (const Stack& link : chain) labels.append(link_label(link));
  if (labels.isEmpty()) return "no filter";
  if (labels.size() > 3) labels = QStringList{labels.front(), "…", labels.back()};
  return labels.join(", ");
}

QString text_to_copy(const Chain& chain) {
  QStringList links;
  for (const Stack& link : chain) {
    QString text = QString::fromStdString(link.without("overviews").text());
    for (const FilterSpec& filter : link.filters()) {
      if (!plugin::awaits_second(filter)) continue;
      text.remove(QString::fromStdString(",with=" + plugin::awaited_band(filter.info())));
    }
    links.append(text);
  }
  return links.join(" | ");
}

QString text_to_show(const Chain& chain) {
  constexpr int kLongest = 5000;  // more than a formula; a kernel may take megabytes
  QStringList links;
  for (const Stack& link : chain) links.append(elided(text_to_copy({link}), kLongest));
  return links.join(" | ");
}

}  // namespace gpufilter::qgis
