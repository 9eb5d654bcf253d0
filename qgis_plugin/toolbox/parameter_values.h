// Reads the parameters' values, as a filter and as options of the output.
// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <QVariantMap>

#include "core/text/stack.h"
#include "qgis_plugin/toolbox/parameter_names.h"

class QgsProcessingContext;

namespace gpufilter::qgis {

/// The values of one run.
struct Values {
  const QVariantMap& parameters;
  const QgsProcessingContext& context;

  /// As it would stand in a filter text; empty if it is not set. QGIS's own readers would turn a
  /// bad value into the default without a word. Throws Error for one that has no text.
  [[nodiscard]] QString text(const QString& name) const;

  /// Whether it is set, to a value of any kind.
  [[nodiscard]] bool has(const QString& name) const;
};

/// A filter text's list, from items with commas or semicolons between them.
[[nodiscard]] QString as_list(const QString& text);

/// Which of a parameter's choices the text means, by its number or in any spelling; else the text.
[[nodiscard]] QString choice_meant(const QString& name, const QString& text,
                                   const QStringList& choices);

/// The same for each item of a list.
[[nodiscard]] QStringList choices_meant(const QString& name, const QString& text,
                                        const QStringList& choices);

/// The values of the parameters that stand for one option, as its text; empty if it is not set.
[[nodiscard]] std::string option_text(const FilterInfo& filter, const OptionInfo& option,
                                      const Values& values);

/// Throws Error, with the message that a filter text would get.
[[nodiscard]] Stack read_filter(const FilterInfo& filter, const Values& values);

/// Throws Error if the window's values are wrong, whatever the others are.
void check_window(const FilterInfo& filter, const Values& values);

[[nodiscard]] Stack with_overviews(const Stack& filter, const Values& values);
[[nodiscard]] QStringList read_creation_options(const Values& values);

}  // namespace gpufilter::qgis
