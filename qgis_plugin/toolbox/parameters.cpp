// The catalogue's options as Processing parameters.
// SPDX-License-Identifier: GPL-2.0-or-later
#include "qgis_plugin/toolbox/parameters.h"

#include <qgsprocessingparameters.h>

#include <algorithm>
#include <limits>

#include "core/text/text.h"
#include "qgis_plugin/compatibility.h"
#include "qgis_plugin/toolbox/choice_list.h"
#include "qgis_plugin/toolbox/kernel_editor.h"
#include "qgis_plugin/toolbox/typed_number.h"

namespace gpufilter::qgis {
namespace {

constexpr double kLeastMetres = 0.001;
constexpr double kMostMetres = 1e7;

/// Collects parameters, with their help and their place in the dialog.
struct Parameters {
  std::vector<Parameter> all;

  template <class Type, class... Arguments>
  Type& add(const QString& help, bool advanced, Arguments&&... arguments) {
    auto parameter = std::make_unique<Type>(std::forward<Arguments>(arguments)...);
    Type& added = *parameter;
    added.setHelp(help);
    if (advanced) added.setFlags(added.flags() | kAdvanced);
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
  auto& units = list.add<QgsProcessingParameterEnum>(
      "The units of a radius or inner radius that gives none. Metres need a CRS, which may be of "
      "longitude and latitude.",
      false, kUnits, "Radius units, if not typed", unit_choices(), false, "cells", false, true);
  set_widget(units, "widget_type", kChoiceList);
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

void add_choice(const OptionInfo& option, bool several, Parameters& list) {
  const bool unset = option.default_value.empty();
  // By name, so that stored models don't depend on the order of the choices.
  auto& choice = list.add<QgsProcessingParameterEnum>(
      QString::fromStdString(option.help), option.advanced, name_of(option),
      QString::fromStdString(option.label), choices_of(option, several), several,
      unset ? QVariant() : QString::fromStdString(option.default_value), unset, true);
  set_widget(choice, "widget_type", kChoiceList);
}

void add_kernel(const OptionInfo& option, Parameters& list) {
  auto& kernel = list.add<QgsProcessingParameterString>(
      QString::fromStdString(option.help + " For example, " + option.example + "."),
      option.advanced, name_of(option), QString::fromStdString(option.label), QVariant(), false,
      true);
  set_widget(kernel, "widget_type", kKernelEditor);
  list.add<QgsProcessingParameterFile>(
      "A text file with a row of weights on each line. They are copied into the output.",
      option.advanced, kKernelFile, "Kernel file, in place of the kernel", FileBehavior::File,
      QString(), QVariant(), true);
}

}  // namespace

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

}  // namespace gpufilter::qgis
