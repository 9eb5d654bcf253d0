// The range of values to spread a ramp over.
// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "qgis_plugin/style/value_sample.h"

namespace gpufilter::qgis {

/// Its ends are round numbers, and `low` < `high`.
struct Stretch {
  double low = 0;
  double high = 1;
};

/// From the 2nd to the 98th percentile or, where those are equal, over all values.
[[nodiscard]] Stretch stretch_over(const ValueSample& sample);

/// Likewise, but as far each way from zero.
[[nodiscard]] Stretch stretch_about_zero(const ValueSample& sample);

/// Whether it does so but for a few cells.
[[nodiscard]] bool has_both_signs(const ValueSample& sample);

}  // namespace gpufilter::qgis
