// The panel's list of filters, and the chain that it stands for.
// SPDX-License-Identifier: GPL-2.0-or-later
#include "qgis_plugin/panel/steps.h"

#include "core/system/error.h"
#include "gdal_plugin/command/open_values.h"

namespace gpufilter::qgis {
namespace {

std::string text_of(const Step& step, bool has_second_layer) {
  OptionTexts options;
  for (const QString& key : step.options.keys()) {
    options.emplace_back(key.toStdString(), step.options[key].toStdString());
  }
  if (step.takes_second_layer() && has_second_layer) {
    options.emplace_back("with", plugin::awaited_band(*step.filter));
  } else if (step.takes_second_layer() && step.filter->option("with")->required) {
    throw Error(step.filter->name + " needs a second input; choose a second layer, or a band");
  }
  return Stack::from_options(step.filter->name, options).text();
}

QStringList subjects_of(const Steps& steps) {
  QStringList subjects;
  for (const Step& step : steps) {
    if (!step.on) continue;
    subjects << (step.beside ? "+" : "") + QString::fromStdString(step.filter->name);
    for (const char* key : {"bands", "measure", "type", "with"})
      subjects << step.options.value(key);
  }
  return subjects;
}

}  // namespace

Step Step::of(const FilterInfo& filter) {
  Step step{&filter};
  for (const OptionInfo& option : filter.options) {
    if (!option.required || option.key == "with") continue;
    step.options[option.key.c_str()] = option.example.c_str();
  }
  return step;
}

Step Step::from_variant(const QVariant& stored) {
  const QVariantMap map = stored.toMap();
  Step step{.filter = &find_filter(map["filter"].toString().toStdString()),
            .on = map["on"].toBool(),
            .beside = map["beside"].toBool()};
  const QVariantMap options = map["options"].toMap();
  for (const QString& key : options.keys()) step.options[key] = options[key].toString();
  return step;
}

QVariant Step::variant() const {
  QVariantMap texts;
  for (const QString& key : options.keys()) texts[key] = options[key];
  return QVariantMap{{"filter", QString::fromStdString(filter->name)},
                     {"options", texts},
                     {"on", on},
                     {"beside", beside}};
}

bool Step::takes_second_layer() const {
  return on && filter->inputs == Inputs::with_second && !options.contains("with");
}

Steps steps_of(const Chain& chain) {
  Steps steps;
  for (const Stack& link : chain) {
    const std::string members = link.without("overviews").text();
    bool beside = false;
    for (const std::string_view text : plugin::filter_texts(members)) {
      const auto [name, options] = split_filter_text(text);
      Step& step = steps.emplace_back(Step{.filter = &find_filter(name), .beside = beside});
      for (const auto& [key, value] : options) step.options[key.c_str()] = value.c_str();
      beside = true;
    }
  }
  return steps;
}

Chain chain_of(const Steps& steps, bool has_second_layer) {
  std::vector<std::string> links;
  for (const Step& step : steps) {
    // A step that is off still parts two stacks.
    if (links.empty() || !step.beside) links.emplace_back();
    if (step.on) links.back() += text_of(step, has_second_layer) + ';';
  }
  std::erase(links, "");
  check_chain_length(links.size());
  Chain chain;
  for (const std::string& link : links) chain.push_back(Stack::parse(link));
  return chain;
}

bool same_quantity(const Steps& one, const Steps& other) {
  return subjects_of(one) == subjects_of(other);
}

}  // namespace gpufilter::qgis
