// The parameters of a feature stack, and their values as a stack: several filters, each over
// several windows.
// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "qgis_plugin/toolbox/parameter_values.h"
#include "qgis_plugin/toolbox/parameters.h"

namespace gpufilter::qgis {

[[nodiscard]] std::vector<Parameter> feature_parameters();

/// Throws Error.
[[nodiscard]] Stack read_features(const Values& values);

}  // namespace gpufilter::qgis
