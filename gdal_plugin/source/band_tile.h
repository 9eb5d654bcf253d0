// Reads a tile of a source's band, with all that marks its cells invalid.
#pragma once

#include <stop_token>

#include "core/raster/codec.h"
#include "core/raster/tile.h"
#include "gdal_plugin/source/source.h"

namespace gpufilter::plugin {

/// What makes a band's cells invalid, besides nodata and NaN.
struct Masking {
  bool own = false;  ///< whether the band's mask says more than nodata and alpha do
  int alpha = 0;     ///< the number of the band that masks it, or 0

  [[nodiscard]] static Masking of(GDALDataset& dataset, int band);
  [[nodiscard]] bool any() const { return own || alpha != 0; }
};

/// The number of the band that masks the others, or 0.
[[nodiscard]] int alpha_band_of(GDALDataset& dataset);

/// Fills the tile, which has no gaps between its rows, and its mask if it has one.
void read_tile(Source& source, int band, Masking masking, const Codec& codec, const Tile& tile,
               const std::stop_token& stop = {});

}  // namespace gpufilter::plugin
