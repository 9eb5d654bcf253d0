// A sample of a raster's true values, read at full resolution.
// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <vector>

#include "qgis_plugin/layers/gdal_calls.h"

namespace gpufilter::qgis {

struct Stretch {
  double low = 0;
  double high = 0;
};

/// Of valid, finite cells, with scale and offset applied. All is 0 if there are none.
struct ValueSample {
  Stretch all;
  Stretch bulk;  ///< from the 2nd to the 98th percentile or, where those are equal, `all`
};

/// One for each of `bands`. It reads all of a small raster, and of a large one as many patches as
/// take a moment. Throws Error, also when `progress` says to stop.
[[nodiscard]] std::vector<ValueSample> sample_values(const Dataset& raster,
                                                     const std::vector<int>& bands,
                                                     const Progress& progress);

}  // namespace gpufilter::qgis
