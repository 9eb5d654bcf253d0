// A sample of a raster's true values, read at full resolution.
// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <limits>
#include <vector>

#include "qgis_plugin/layers/gdal_calls.h"

namespace gpufilter::qgis {

/// Of valid, finite cells, with scale and offset applied.
struct ValueSample {
  std::vector<double> values;  ///< in no order; of a large raster, some of those that were read
  double least = std::numeric_limits<double>::infinity();  ///< of all that were read
  double most = -std::numeric_limits<double>::infinity();
};

/// One for each of `bands`. It reads all of a small raster, and of a large one as many patches as
/// take a moment. Throws Error, also when `progress` says to stop.
[[nodiscard]] std::vector<ValueSample> sample_values(const Dataset& raster,
                                                     const std::vector<int>& bands,
                                                     const Progress& progress);

}  // namespace gpufilter::qgis
