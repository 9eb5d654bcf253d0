// The widget for the filters of a feature stack: their names, and a list in which to tick them.
// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <QStringList>

#include "core/filters/catalogue.h"

namespace gpufilter::qgis {

/// The `widget_type` of a string parameter that holds filters' names.
inline constexpr const char* kFilterList = "gpufilter_filters";

/// The first option that has no default, or null if the filter's name is enough.
[[nodiscard]] const OptionInfo* required_option(const FilterInfo& filter);

/// The words of a list as people type it: with commas, semicolons or spaces, and maybe brackets.
[[nodiscard]] QStringList listed_words(const QString& text);

/// Needs QGIS's GUI. Later calls do nothing.
void register_filter_list();

}  // namespace gpufilter::qgis
