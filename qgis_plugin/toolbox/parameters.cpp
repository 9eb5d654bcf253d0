// The catalogue's options as Processing parameters, and their values as a filter.
// SPDX-License-Identifier: GPL-2.0-or-later
#include "qgis_plugin/toolbox/parameters.h"

#include <qgsexpression.h>
#include <qgsprocessingcontext.h>
#include <qgsprocessingparameters.h>
#include <qgsvariantutils.h>

#include <QFile>
#include <algorithm>
#include <limits>

#include "core/system/error.h"
#include "core/text/kernel_file.h"
#include "core/text/text.h"
#include "gdal_plugin/command/open_values.h"
#include "qgis_plugin/toolbox/kernel_editor.h"
#include "qgis_plugin/toolbox/typed_number.h"

namespace gpufilter::qgis {
namespace {

using NumberType = Qgis::ProcessingNumberParameterType;

constexpr const char* kWithBand = "WITH_BAND";
constexpr const char* kOverviews = "OVERVIEWS";
constexpr const char* kCreationOptions = "CREATION_OPTIONS";

constexpr double kLeastMetres = 0.001;
constexpr double kMostMetres = 1e7;

QString name_of(const OptionInfo& option) { return QString::fromStdString(option.key).toUpper(); }

bool is_of_window(const QString& name) {
  return std::ranges::any_of(kWindowParameters, [&](const char* one) { return name == one; });
}

bool is_list(const QVariant& value) {
  return value.userType() == QMetaType::QVariantList || value.userType() == QMetaType::QStringList;
}

QString text_of(const QVariant& value, const QString& name) {
  if (QgsVariantUtils::isNull(value)) return {};
  if (value.userType() == QMetaType::Double && std::isfinite(value.toDouble())) {
    return QString::fromStdString(format_number(value.toDouble()));
  }
  if (!is_list(value)) {
    if (value.canConvert<QString>()) return value.toString().trimmed();
    throw Error(name.toStdString() +
                " must be a plain number, text or list; convert a NumPy value, a tuple or a Path "
                "with float(), tolist(), list() or str()");
  }
  QStringList items;
  for (const QVariant& item : value.toList()) items.append(text_of(item, name));
  return items.isEmpty() ? QString() : '[' + items.join(',') + ']';
}

/// Collects parameters, with their help and their place in the dialog.
struct Parameters {
  std::vector<Parameter> all;

  template <class Type, class... Arguments>
  Type& add(const QString& help, bool advanced, Arguments&&... arguments) {
    auto parameter = std::make_unique<Type>(std::forward<Arguments>(arguments)...);
    Type& added = *parameter;
    added.setHelp(help);
    if (advanced) added.setFlags(added.flags() | Qgis::ProcessingParameterFlag::Advanced);
    all.push_back(std::move(parameter));
    return added;
  }
};

void set_widget(QgsProcessingParameterDefinition& parameter, const QString& key,
                const QVariant& value) {
  parameter.setMetadata({{"widget_wrapper", QVariantMap{{key, value}}}});
}

void add_size(const OptionInfo& option, Parameters& list) {
  const bool unset = option.default_value.empty();
  auto& size = list.add<TypedNumber>(
      "The window's side in cells, an odd number.", option.advanced, name_of(option),
      QString::fromStdString(option.label), NumberType::Integer,
      unset ? QVariant() : std::stoi(option.default_value), unset, option.min, option.max);
  set_widget(size, "widget_type", kNumberField);
  auto& height = list.add<TypedNumber>(
      "An odd height for a window that is not square. The size is then its width.", true, kHeight,
      "Window height (cells)", NumberType::Integer, QVariant(), true, option.min, option.max);
  set_widget(height, "widget_type", kNumberField);
}

void add_distance(const OptionInfo& option, Parameters& list) {
  const bool is_radius = option.key == "radius";
  QString label = QString::fromStdString(option.label);
  QString help = QString::fromStdString(option.help);
  // A default in cells must not be sent, as the units may be metres.
  if (!option.default_value.empty()) {
    help += " If not set, it is " + QString::fromStdString(option.default_value) + " in cells.";
  }
  if (is_radius) label = option.default_value.empty() ? "Radius, in place of the size" : "Radius";
  auto& distance =
      list.add<TypedNumber>(help, option.advanced, name_of(option), label, NumberType::Double,
                            QVariant(), true, std::min(option.min, kLeastMetres), kMostMetres);
  set_widget(distance, "widget_type", kNumberField);
  if (!is_radius) return;
  list.add<QgsProcessingParameterEnum>(
      "The units of a radius or inner radius that gives none. Metres need a CRS, which may be of "
      "longitude and latitude.",
      false, kUnits, "Radius units, if not typed", QStringList{"cells", "metres"}, false, "cells",
      false, true);
}

void add_number(const OptionInfo& option, Parameters& list) {
  const std::optional<double> usual = parse_number(option.default_value);
  auto& number = list.add<QgsProcessingParameterNumber>(
      QString::fromStdString(option.help), option.advanced, name_of(option),
      QString::fromStdString(option.label),
      option.numbers == Numbers::whole ? NumberType::Integer : NumberType::Double,
      usual ? *usual : QVariant(), !usual && !option.required, option.min, option.max);
  // A spin box would be as wide as its longest number. These are QGIS's marks for no limit.
  if (option.min < -1e9) {
    number.setMinimum(std::numeric_limits<double>::lowest() + 1);
    number.setMaximum(std::numeric_limits<double>::max());
  }
  if (option.required) number.setGuiDefaultValueOverride(*parse_number(option.example));
}

/// The layer takes the option's own name.
void add_second_input(Parameters& list) {
  list.all.push_back(second_layer_parameter());
  list.add<QgsProcessingParameterBand>(
      "A band of the input layer to be the second input. It then gives no result, unless it is "
      "among the bands to filter.",
      false, kWithBand, "Band of the input, in place of the second layer", QVariant(), kInput,
      true);
}

void add_numbers(const OptionInfo& option, Parameters& list) {
  list.add<QgsProcessingParameterString>(
      QString::fromStdString(option.help) + " Put commas between them, as in 41,42,43.",
      option.advanced, name_of(option), QString::fromStdString(option.label), QVariant(), false,
      !option.required);
}

void add_expression(const OptionInfo& option, Parameters& list) {
  list.add<QgsProcessingParameterString>(QString::fromStdString(option.help), option.advanced,
                                         name_of(option), QString::fromStdString(option.label))
      .setGuiDefaultValueOverride(QString::fromStdString(option.example));
}

/// Only texture's measures can be ticked together: other filters' choices are single in the models
/// that users have stored.
bool offers_several(const FilterInfo& filter, const OptionInfo& option) {
  return option.takes_list && filter.name == "texture";
}

std::vector<std::string> choices_of(const OptionInfo& option, bool several) {
  std::vector<std::string> choices = option.choices;
  if (several) choices.emplace_back("all");
  return choices;
}

void add_choice(const OptionInfo& option, bool several, Parameters& list) {
  QStringList choices;
  for (const std::string& choice : choices_of(option, several))
    choices.append(QString::fromStdString(choice));
  const bool unset = option.default_value.empty();
  // By name, so that stored models don't depend on the order of the choices.
  list.add<QgsProcessingParameterEnum>(
      QString::fromStdString(option.help), option.advanced, name_of(option),
      QString::fromStdString(option.label), choices, several,
      unset ? QVariant() : QString::fromStdString(option.default_value), unset, true);
}

void add_kernel(const OptionInfo& option, Parameters& list) {
  auto& kernel = list.add<QgsProcessingParameterString>(
      QString::fromStdString(option.help + " For example, " + option.example + "."),
      option.advanced, name_of(option), QString::fromStdString(option.label), QVariant(), false,
      true);
  set_widget(kernel, "widget_type", kKernelEditor);
  list.add<QgsProcessingParameterFile>(
      "A text file with a row of weights on each line. They are copied into the output.",
      option.advanced, kKernelFile, "Kernel file, in place of the kernel",
      Qgis::ProcessingFileParameterBehavior::File, QString(), QVariant(), true);
}

QString read_kernel(const QString& typed, const QString& path) {
  if (path.isEmpty()) return typed;
  if (!typed.isEmpty()) throw Error("a kernel and a kernel file are given; give only one of them");
  return QString::fromStdString(kernel_from_file(path.toStdString(), [&] {
    QFile file(path);
    if (!file.open(QIODevice::ReadOnly)) {
      throw Error("it can't be read: " + file.errorString().toStdString());
    }
    return file.read(kMaxKernelFileBytes + 1).toStdString();
  }));
}

/// qgis_process offers choices by their position too, and a model's inputs give them so.
std::string by_name(const QString& text, const std::vector<std::string>& choices) {
  const std::optional<int64_t> index = parse_integer(text.toStdString());
  return index && *index >= 0 && *index < std::ssize(choices) ? choices[*index]
                                                              : text.toStdString();
}

/// From a list, or from text with commas or, as QGIS writes a list, semicolons.
QStringList items_in(QString text) {
  if (text.startsWith('[') && text.endsWith(']')) text = text.mid(1, text.size() - 2);
  return text.replace(';', ',').split(',');
}

QString as_list(const QString& text) {
  return text.isEmpty() ? text : '[' + items_in(text).join(',') + ']';
}

QString read_choices(const OptionInfo& option, const QString& text) {
  QStringList items = items_in(text);
  for (QString& item : items) {
    item = QString::fromStdString(by_name(item.trimmed(), choices_of(option, true)));
  }
  if (items.contains("all", Qt::CaseInsensitive)) return "all";
  return items.size() == 1 ? items.front() : as_list(items.join(','));
}

QString read_second_input(const FilterInfo& filter, const OptionInfo& option,
                          const Values& values) {
  QString band = values.text(kWithBand);
  if (band == "-1") band.clear();  // a dialog's "Not set"
  if (!values.has(kWith)) {
    if (!band.isEmpty() || !option.required) return band;
    throw Error(filter.name +
                " needs a second input; give WITH, a layer on the same grid, or WITH_BAND, a band "
                "of the input");
  }
  if (!band.isEmpty()) throw Error("WITH and WITH_BAND are given; give only one of them");
  return QString::fromStdString(plugin::awaited_band(filter));
}

bool in_metres(const Values& values) {
  const std::string units = to_lower(by_name(values.text(kUnits), {"cells", "metres"}));
  if (units == "metres" || units == "meters") return true;
  if (units.empty() || units == "cells") return false;
  throw Error(std::string(kUnits) + " must be cells or metres, not " + quote(units));
}

QString read_option(const FilterInfo& filter, const OptionInfo& option, const Values& values) {
  if (name_of(option) == kWith) return read_second_input(filter, option, values);
  QString text = values.text(name_of(option));
  switch (option.type) {
    case OptionType::size: {
      const QString height = values.text(kHeight);
      if (height.isEmpty()) return text;
      if (text.isEmpty()) text = QString::fromStdString(option.default_value);
      if (text.isEmpty()) throw Error(std::string(kHeight) + " needs SIZE, the window's width");
      return text + 'x' + height;
    }
    case OptionType::distance:
      if (option.key == "sigma") return text;  // the units are the radius's
      return in_metres(values) && parse_number(text.toStdString()) ? text + 'm' : text;
    case OptionType::kernel:
      return read_kernel(text, values.text(kKernelFile));
    case OptionType::bands:
    case OptionType::numbers:
      return as_list(text);
    case OptionType::choice:
      if (offers_several(filter, option)) return read_choices(option, text);
      return QString::fromStdString(by_name(text, option.choices));
    case OptionType::number:
    case OptionType::expression:
      break;
  }
  return text;
}

void read_into(OptionTexts& options, const FilterInfo& filter, const OptionInfo& option,
               const Values& values) {
  std::string text = option_text(filter, option, values);
  // A dialog sends every default, and its size of 3 must give way to a radius or a kernel.
  if (!text.empty() && text != option.default_value) {
    options.emplace_back(option.key, std::move(text));
  }
}

}  // namespace

QString Values::text(const QString& name) const {
  const QVariant value = parameters.value(name);
  if (value.userType() != qMetaTypeId<QgsProperty>()) return text_of(value, name);
  const auto property = value.value<QgsProperty>();
  if (const QgsExpression expression(property.asExpression());
      property.isActive() && expression.hasParserError()) {
    throw Error(
        ("the expression for " + name + " is wrong: " + expression.parserErrorString().trimmed())
            .toStdString());
  }
  return text_of(property.value(context.expressionContext()), name);
}

bool Values::has(const QString& name) const {
  const QVariant value = parameters.value(name);
  const bool has_text =
      value.userType() == QMetaType::QString || value.userType() == qMetaTypeId<QgsProperty>();
  return has_text ? !text(name).isEmpty() : !QgsVariantUtils::isNull(value);
}

Parameter second_layer_parameter() {
  auto layer =
      std::make_unique<QgsProcessingParameterRasterLayer>(kWith, "Second layer", QVariant(), true);
  layer->setHelp(
      "A layer on the same grid as the input. Its first band is the second input of a correlation, "
      "or the guide of a guided filter.");
  return layer;
}

std::vector<Parameter> option_parameters(const FilterInfo& filter, const OptionInfo& option) {
  Parameters list;
  switch (option.type) {
    case OptionType::size:
      add_size(option, list);
      break;
    case OptionType::distance:
      add_distance(option, list);
      break;
    case OptionType::number:
      if (name_of(option) == kWith) {
        add_second_input(list);
      } else {
        add_number(option, list);
      }
      break;
    case OptionType::numbers:
      add_numbers(option, list);
      break;
    case OptionType::expression:
      add_expression(option, list);
      break;
    case OptionType::choice:
      add_choice(option, offers_several(filter, option), list);
      break;
    case OptionType::kernel:
      add_kernel(option, list);
      break;
    case OptionType::bands:
      list.add<QgsProcessingParameterBand>(QString::fromStdString(option.help), option.advanced,
                                           name_of(option), QString::fromStdString(option.label),
                                           QVariant(), kInput, true, true);
      break;
  }
  return std::move(list.all);
}

std::vector<Parameter> filter_parameters(const FilterInfo& filter) {
  std::vector<Parameter> all;
  for (const OptionInfo& option : filter.options) {
    if (name_of(option) == kOverviews) continue;
    for (Parameter& parameter : option_parameters(filter, option)) {
      if (is_of_window(parameter->name())) parameter->metadata()[kFilterName] = filter.name.c_str();
      all.push_back(std::move(parameter));
    }
  }
  return all;
}

std::string option_text(const FilterInfo& filter, const OptionInfo& option, const Values& values) {
  return read_option(filter, option, values).toStdString();
}

Stack read_filter(const FilterInfo& filter, const Values& values) {
  OptionTexts options;
  for (const OptionInfo& option : filter.options) {
    if (name_of(option) != kOverviews) read_into(options, filter, option, values);
  }
  return Stack::from_options(filter.name, options);
}

void check_window(const FilterInfo& filter, const Values& values) {
  OptionTexts options;
  for (const OptionInfo& option : filter.options) {
    if (is_of_window(name_of(option))) {
      read_into(options, filter, option, values);
    } else if (option.required) {
      options.emplace_back(option.key, option.example);
    }
  }
  static_cast<void>(Stack::from_options(filter.name, options));
}

std::vector<Parameter> output_parameters() {
  Parameters list;
  list.add<QgsProcessingParameterBoolean>(
      "Gives a .vrt output overviews, so that it draws quickly when zoomed out. They show the same "
      "quantity, as roughly as nearest-neighbour ones; full resolution is always exact. Other "
      "formats are written without them.",
      false, kOverviews, "Quick, approximate preview when zoomed out", true);
  auto& options = list.add<QgsProcessingParameterString>(
      "GDAL's options for an output that is not a .vrt, as in COMPRESS=DEFLATE|TILED=YES.", true,
      kCreationOptions, "Creation options", QVariant(), false, true);
  set_widget(options, "widget_type", "rasteroptions");
  return std::move(list.all);
}

Stack with_overviews(const Stack& filter, const Values& values) {
  const QString text = values.text(kOverviews).toLower();
  if (text == "false" || text == "0") return filter;
  const bool on = text.isEmpty() || text == "true" || text == "1";
  return filter.with("overviews", on ? "preview" : text.toStdString());
}

QStringList read_creation_options(const Values& values) {
  const QVariant value = values.parameters.value(kCreationOptions);
  const QString text =
      is_list(value) ? value.toStringList().join('|') : values.text(kCreationOptions);
  return text.split('|', Qt::SkipEmptyParts);
}

}  // namespace gpufilter::qgis
