// The least and greatest values of bands, from all their cells. GDAL's own search takes one thread,
// can't be cancelled, and counts infinities.
#pragma once

#include <limits>
#include <map>
#include <set>

#include "gdal_plugin/support/progress.h"

class GDALDataset;

namespace gpufilter::plugin {

/// Unscaled, and of valid, finite cells. With none, `least` is above `greatest`.
struct ValueRange {
  double least = std::numeric_limits<double>::infinity();
  double greatest = -std::numeric_limits<double>::infinity();
};

/// By band number. Throws Error, or Cancelled.
[[nodiscard]] std::map<int, ValueRange> find_ranges(GDALDataset& dataset,
                                                    const std::set<int>& bands,
                                                    const Progress& progress);

}  // namespace gpufilter::plugin
