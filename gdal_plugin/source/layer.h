// One band of a source or its mask, and GDAL's ways of reading them.
#pragma once

#include "gdal_plugin/support/view.h"

class GDALDataset;
class GDALRasterBand;

namespace gpufilter::plugin {

struct Layer {
  int band = 1;  ///< counted from 1; 0 for all of them, one after the other
  bool mask = false;

  [[nodiscard]] GDALRasterBand& in(GDALDataset& dataset) const;

  // These return false if GDAL fails.

  /// Bypasses GDAL's cache. `to` must be one block wide, and have room for whole blocks.
  [[nodiscard]] bool read_blocks(GDALDataset& dataset, const View& to) const;

  /// Reads the dataset as if it were resampled to `size`. Bands are `band_step` bytes apart. Unless
  /// `keep`, the blocks that this leaves in GDAL's cache are removed.
  [[nodiscard]] bool read(GDALDataset& dataset, Size size, const View& to, int64_t band_step,
                          bool keep) const;
};

}  // namespace gpufilter::plugin
