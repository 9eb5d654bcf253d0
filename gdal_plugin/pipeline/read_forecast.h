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

  /// The window that the reader has advised, or else the whole raster.
  [[nodiscard]] Rect expected_area() const;

  /// The size of a result cell, over all the layers.
  [[nodiscard]] int64_t cell_bytes() const;

  /// Tells the source what the reader seems to be after.
  void tell_source() const;

  /// Chooses the engine's device. While a GPU starts, the workers decode the first rows.
  void choose_device() const;

  /// Whether results that have been read should stay out of GDAL's cache.
  [[nodiscard]] bool streams() const;

  // For a reader that may go on to a stack's other bands: whether GDAL's cache has room for them
  // all, and whether it would find the source still decoded.
  [[nodiscard]] bool cache_holds_all_bands() const;
  [[nodiscard]] bool source_stays_decoded() const;

  /// Whether blocks will stay in GDAL's cache until the reader is done with them.
  [[nodiscard]] bool cache_suffices(Size batch) const;
};

}  // namespace gpufilter::plugin
