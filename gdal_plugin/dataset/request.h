// The arguments of a GDAL read of one band, as one value.
#pragma once

#include <gdal.h>

#include "core/raster/geometry.h"
#include "gdal_plugin/support/view.h"

class GDALDataset;
class GDALRasterBand;

namespace gpufilter::plugin {

struct Request {
  Rect window;
  View buffer;  ///< starts where the window does; has another size if the read resamples
  GDALRasterIOExtraArg extra{};

  /// From the arguments of IRasterIO. Throws Error for a write.
  [[nodiscard]] static Request of(GDALRWFlag flag, int x, int y, int width, int height, void* data,
                                  int buffer_width, int buffer_height, GDALDataType type,
                                  GSpacing cell_step, GSpacing row_step,
                                  const GDALRasterIOExtraArg* extra);

  /// A read of `view` at full resolution.
  [[nodiscard]] static Request of(const View& view);

  [[nodiscard]] bool resamples() const;

  /// Calls a RasterIO-like function with these arguments.
  template <class Read>
  CPLErr pass_to(const Read& read) const {
    GDALRasterIOExtraArg copy = extra;
    return read(GF_Read, static_cast<int>(window.x), static_cast<int>(window.y),
                static_cast<int>(window.width), static_cast<int>(window.height), buffer.data,
                static_cast<int>(buffer.rect.width), static_cast<int>(buffer.rect.height),
                buffer.type, buffer.cell_step, buffer.row_step, &copy);
  }

  /// Throws Error, with GDAL's message, if the read fails.
  void read_from(GDALRasterBand& band) const;
  /// The same for all bands, whose buffers lie `band_step` bytes apart.
  void read_from(GDALDataset& dataset, int64_t band_step) const;
};

/// The memory that IReadBlock is to fill, cut to the raster. The rest of it is zeroed.
[[nodiscard]] View block_view(GDALRasterBand& band, int column, int row, void* data);

}  // namespace gpufilter::plugin
