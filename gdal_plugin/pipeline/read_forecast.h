// What follows from the size of the job that a reader seems to have begun.
#pragma once

#include <cstdint>
#include <set>

#include "gdal_plugin/pipeline/batch.h"
#include "gdal_plugin/pipeline/block_cache.h"
#include "gdal_plugin/pipeline/read_pattern.h"

namespace gpufilter::plugin {

struct ReadForecast {
  const Engine& engine;
  const ReadPattern& pattern;
  const std::set<ResultLayer>& layers;
  Rect request;  ///< the latest
  Size block;

  /// The size of a result cell, over all the layers.
  [[nodiscard]] int64_t cell_bytes() const;

  /// Tells the source what the reader seems to be after.
  void tell_source() const;

  /// Chooses the engine's device. While a GPU starts, the workers decode the first rows.
  void choose_device() const;

  /// Whether results that have been read should stay out of GDAL's cache.
  [[nodiscard]] bool streams() const;

  /// Whether a stack's other bands should be computed with those that are being read. GDAL's cache
  /// then has room for them until the reader comes back.
  [[nodiscard]] bool keeps_other_bands() const;

  /// Whether blocks will stay in GDAL's cache until the reader is done with them.
  [[nodiscard]] bool cache_suffices(Size batch) const;
};

}  // namespace gpufilter::plugin
