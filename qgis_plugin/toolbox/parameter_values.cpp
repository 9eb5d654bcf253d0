// Reads the parameters' values, as a filter and as options of the output.
// SPDX-License-Identifier: GPL-2.0-or-later
#include "qgis_plugin/toolbox/parameter_values.h"

#include <qgsexpression.h>
#include <qgsprocessingcontext.h>
#include <qgsproperty.h>
#include <qgsvariantutils.h>

#include <QFile>
#include <cmath>

#include "core/system/error.h"
#include "core/text/kernel_file.h"
#include "core/text/text.h"
#include "gdal_plugin/command/open_values.h"

namespace gpufilter::qgis {
namespace {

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

/// From a list, or from text with commas or, as QGIS writes a list, semicolons.
QStringList items_in(QString text) {
  if (text.startsWith('[') && text.endsWith(']')) text = text.mid(1, text.size() - 2);
  return text.replace(';', ',').split(',');
}

QString read_choices(const OptionInfo& option, const QString& text) {
  const QStringList items = choices_meant(name_of(option), text, choices_of(option, true));
  if (items.contains("all")) return "all";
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
  const std::string units = choice_meant(kUnits, values.text(kUnits), unit_choices()).toStdString();
  if (units == "metres") return true;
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
      return choice_meant(name_of(option), text, choices_of(option, false));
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

QString as_list(const QString& text) {
  return text.isEmpty() ? text : '[' + items_in(text).join(',') + ']';
}

QString choice_meant(const QString& name, const QString& text, const QStringList& choices) {
  // qgis_process offers choices by their position too, and a model's inputs give them so.
  const std::optional<int64_t> index = parse_integer(text.toStdString());
  if (index && *index >= 0 && *index < choices.size()) return choices[static_cast<int>(*index)];
  if (name == kUnits && text.toLower() == "meters") return "metres";
  OptionInfo option{.key = name.toLower().toStdString(), .type = OptionType::choice};
  for (const QString& choice : choices) option.choices.push_back(choice.toStdString());
  try {
    return QString::fromStdString(format_value(parse_value(option, text.toStdString())));
  } catch (const Error&) {
    return text;
  }
}

QStringList choices_meant(const QString& name, const QString& text, const QStringList& choices) {
  QStringList items = items_in(text);
  for (QString& item : items) item = choice_meant(name, item.trimmed(), choices);
  return items;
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
