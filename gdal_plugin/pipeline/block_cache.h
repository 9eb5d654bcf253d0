// A filtered dataset's blocks in GDAL's cache. Only the thread that reads the dataset may use it.
#pragma once

#include <compare>
#include <vector>

#include "gdal_plugin/support/view.h"

class GDALRasterBand;

namespace gpufilter::plugin {

/// The cells of one filtered band, or their mask.
struct ResultLayer {
  int band = 0;  ///< an index in ResultLayout::bands
  bool mask = false;

  auto operator<=>(const ResultLayer&) const = default;
};

/// Rectangles named `block` are one block of the grid, clipped to the raster or not.
class BlockCache {
 public:
  /// The GDAL bands that own one filtered band's blocks.
  struct Owners {
    GDALRasterBand* cells = nullptr;
    GDALRasterBand* mask = nullptr;  ///< null if nothing reads that layer
  };

  BlockCache(std::vector<Owners> owners, Size block) : owners_(std::move(owners)), block_(block) {}

  [[nodiscard]] Size block() const { return block_; }

  /// GDAL enters a block in its cache before it has IReadBlock fill it. That one isn't there yet.
  void set_unfilled(const void* data) { unfilled_ = data; }

  [[nodiscard]] bool holds(ResultLayer layer, const Rect& block) const;

  /// Copies what `to` covers of the block, if the cache holds it.
  bool copy(ResultLayer layer, const Rect& block, const View& to) const;

  /// Adds those blocks of `from` that the cache lacks.
  void insert(ResultLayer layer, const View& from) const;

 private:
  [[nodiscard]] GDALRasterBand* owner(ResultLayer layer) const {
    return layer.mask ? owners_[layer.band].mask : owners_[layer.band].cells;
  }

  std::vector<Owners> owners_;
  Size block_;
  const void* unfilled_ = nullptr;
};

}  // namespace gpufilter::plugin
