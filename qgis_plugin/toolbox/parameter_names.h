// The names of the parameters and of their choices, which stored models depend on.
// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <QStringList>
#include <algorithm>
#include <array>

#include "core/filters/catalogue.h"

namespace gpufilter::qgis {

inline constexpr const char* kInput = "INPUT";
inline constexpr const char* kWith = "WITH";
inline constexpr const char* kOutput = "OUTPUT";
inline constexpr const char* kWithBand = "WITH_BAND";
inline constexpr const char* kOverviews = "OVERVIEWS";
inline constexpr const char* kCreationOptions = "CREATION_OPTIONS";

// A model's number can't hold 7x3 or 90m, so those options have a second parameter.
inline constexpr const char* kSize = "SIZE";
inline constexpr const char* kHeight = "SIZE_Y";
inline constexpr const char* kRadius = "RADIUS";
inline constexpr const char* kUnits = "RADIUS_UNITS";
inline constexpr const char* kShape = "SHAPE";
inline constexpr const char* kInner = "INNER";
inline constexpr const char* kKernel = "KERNEL";
inline constexpr const char* kKernelFile = "KERNEL_FILE";
inline constexpr std::array kWindowParameters{kSize,  kHeight, kRadius, kUnits,
                                              kShape, kInner,  kKernel, kKernelFile};

inline QString name_of(const OptionInfo& option) {
  return QString::fromStdString(option.key).toUpper();
}

inline bool is_of_window(const QString& name) {
  return std::ranges::any_of(kWindowParameters, [&](const char* one) { return name == one; });
}

/// Only texture's measures can be ticked together: other filters' choices are single in the models
/// that users have stored.
inline bool offers_several(const FilterInfo& filter, const OptionInfo& option) {
  return option.takes_list && filter.name == "texture";
}

inline QStringList choices_of(const OptionInfo& option, bool several) {
  QStringList choices;
  for (const std::string& choice : option.choices) choices.append(QString::fromStdString(choice));
  if (several) choices.append("all");
  return choices;
}

inline QStringList unit_choices() { return {"cells", "metres"}; }

}  // namespace gpufilter::qgis
