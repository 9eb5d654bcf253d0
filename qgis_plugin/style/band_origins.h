// Follows the input's bands through a chain, to tell what each band of the result holds.
// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <vector>

#include "core/text/stack.h"
#include "qgis_plugin/layers/gdal_calls.h"
#include "qgis_plugin/style/input_style.h"

namespace gpufilter::qgis {

struct BandOrigin {
  int band = 0;              ///< of the result, from 1
  int input_band = 0;        ///< 0 after a formula that names bands
  std::vector<int> filters;  ///< the place, in each link, of the filter that it went through
  /// The last filter that doesn't stay among its input's values; null if there is none.
  const FilterInfo* quantity = nullptr;
  bool between_values = false;  ///< whether a filter since then gives values between its input's
  bool alpha = false;
};

/// For the bands of `result` other than alpha, in their order.
[[nodiscard]] std::vector<BandOrigin> band_origins(const std::vector<InputBand>& input,
                                                   const Chain& chain, const Dataset& result);

}  // namespace gpufilter::qgis
