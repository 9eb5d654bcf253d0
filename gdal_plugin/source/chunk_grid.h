// How to cut a source into chunks so that each of its blocks is decoded once.
#pragma once

#include <cstddef>

#include "core/raster/geometry.h"
#include "gdal_plugin/source/input_files.h"

class GDALDataset;
class GDALRasterBand;

namespace gpufilter::plugin {

[[nodiscard]] Size block_of(GDALRasterBand& band);

/// A dataset that is cheaper to read in pieces larger than its blocks.
class PrefersLargeReads {
 public:
  virtual ~PrefersLargeReads() = default;
  [[nodiscard]] virtual Size preferred_read() const = 0;
};

struct ChunkGrid {
  Size chunk;
  /// Whether a chunk holds every band, because decoding one decodes them all.
  bool interleaved = false;
  /// Whether going back a row makes the decoder start again, as in PNG, JPEG or one long strip.
  bool sequential = false;
  /// Whether the source is sequential because a file behind a VRT or the like is.
  bool wrapped = false;
  /// Whether reads cross a network, where their number counts for more than their size.
  bool remote = false;
  /// Whether the cells may be worked out as they are read, which can take any time.
  bool computed = false;
  /// The size of a chunk of the first band, with the others if they are interleaved.
  size_t bytes = 0;

  /// For reading `dataset` at `size`, which is its own or smaller. Its `files` may be unknown.
  [[nodiscard]] static ChunkGrid of(GDALDataset& dataset, Size size, const InputFiles* files);
};

}  // namespace gpufilter::plugin
