// The catalogue's options as Processing parameters, and their values as a filter.
// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <QVariantMap>
#include <array>
#include <memory>
#include <vector>

#include "core/text/stack.h"

class QgsProcessingContext;
class QgsProcessingParameterDefinition;

namespace gpufilter::qgis {

using Parameter = std::unique_ptr<QgsProcessingParameterDefinition>;

inline constexpr const char* kInput = "INPUT";
inline constexpr const char* kWith = "WITH";
inline constexpr const char* kOutput = "OUTPUT";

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

/// The key in the metadata of those parameters that holds their filter's name.
inline constexpr const char* kFilterName = "gpufilter_window_of";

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

/// Those that differ from filter to filter.
[[nodiscard]] std::vector<Parameter> filter_parameters(const FilterInfo& filter);

/// Those that stand for one option, and their values as its text; empty if it is not set.
[[nodiscard]] std::vector<Parameter> option_parameters(const FilterInfo& filter,
                                                       const OptionInfo& option);
[[nodiscard]] std::string option_text(const FilterInfo& filter, const OptionInfo& option,
                                      const Values& values);

[[nodiscard]] Parameter second_layer_parameter();

/// Throws Error, with the message that a filter text would get.
[[nodiscard]] Stack read_filter(const FilterInfo& filter, const Values& values);

/// Throws Error if the window's values are wrong, whatever the others are.
void check_window(const FilterInfo& filter, const Values& values);

/// OVERVIEWS and CREATION_OPTIONS.
[[nodiscard]] std::vector<Parameter> output_parameters();
[[nodiscard]] Stack with_overviews(const Stack& filter, const Values& values);
[[nodiscard]] QStringList read_creation_options(const Values& values);

}  // namespace gpufilter::qgis
