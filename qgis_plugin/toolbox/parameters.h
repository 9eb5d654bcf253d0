// The catalogue's options as Processing parameters.
// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <memory>
#include <vector>

#include "qgis_plugin/toolbox/parameter_names.h"

class QgsProcessingParameterDefinition;

namespace gpufilter::qgis {

using Parameter = std::unique_ptr<QgsProcessingParameterDefinition>;

/// The key in the metadata of the window's parameters that holds their filter's name.
inline constexpr const char* kFilterName = "gpufilter_window_of";

/// Those that differ from filter to filter.
[[nodiscard]] std::vector<Parameter> filter_parameters(const FilterInfo& filter);

/// Those that stand for one option.
[[nodiscard]] std::vector<Parameter> option_parameters(const FilterInfo& filter,
                                                       const OptionInfo& option);

[[nodiscard]] Parameter second_layer_parameter();

/// OVERVIEWS and CREATION_OPTIONS.
[[nodiscard]] std::vector<Parameter> output_parameters();

}  // namespace gpufilter::qgis
