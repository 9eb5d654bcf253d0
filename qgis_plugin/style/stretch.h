// The range of values to spread a ramp over.
// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "qgis_plugin/style/value_sample.h"

namespace gpufilter::qgis {

/// Both widen `values` to round ends, which differ.
[[nodiscard]] Stretch stretch_over(Stretch values);
[[nodiscard]] Stretch stretch_about_zero(Stretch values);

}  // namespace gpufilter::qgis
