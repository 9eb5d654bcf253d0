#include "gdal_plugin/source/layer.h"

#include <gdal_priv.h>

#include <cmath>

#include "gdal_plugin/source/chunk_grid.h"

namespace gpufilter::plugin {
namespace {

/// Removes from GDAL's cache the blocks that a read of `window` left there.
void drop_blocks(GDALRasterBand& band, const Rect& window) {
  const Size block = block_of(band);
  for_each_piece(snapped(window, block), block, [&](const Rect& piece) {
    band.FlushBlock(static_cast<int>(piece.x / block.width),
                    static_cast<int>(piece.y / block.height));
  });
}

/// The full-size cells under `rect` of a raster reduced to `size`, with their exact bounds.
Rect window_under(const Rect& rect, Size size, Size full, GDALRasterIOExtraArg& extra) {
  if (size == full) return rect;
  const auto scaled = [](int64_t cells, int64_t from, int64_t to) {
    return static_cast<double>(cells) * static_cast<double>(to) / static_cast<double>(from);
  };
  extra.bFloatingPointWindowValidity = TRUE;
  extra.dfXOff = scaled(rect.x, size.width, full.width);
  extra.dfYOff = scaled(rect.y, size.height, full.height);
  extra.dfXSize = scaled(rect.right(), size.width, full.width) - extra.dfXOff;
  extra.dfYSize = scaled(rect.bottom(), size.height, full.height) - extra.dfYOff;
  return Rect{static_cast<int64_t>(extra.dfXOff), static_cast<int64_t>(extra.dfYOff),
              std::llround(extra.dfXSize), std::llround(extra.dfYSize)}
      .clipped(whole(full));
}

}  // namespace

GDALRasterBand& Layer::in(GDALDataset& dataset) const {
  GDALRasterBand* cells = dataset.GetRasterBand(band);
  return mask ? *cells->GetMaskBand() : *cells;
}

bool Layer::read_blocks(GDALDataset& dataset, const View& to) const {
  GDALRasterBand& cells = in(dataset);
  const Size block = block_of(cells);
  for (int64_t y = to.rect.y; y < to.rect.bottom(); y += block.height) {
    if (cells.ReadBlock(static_cast<int>(to.rect.x / block.width),
                        static_cast<int>(y / block.height), to.at(to.rect.x, y)) != CE_None) {
      return false;
    }
  }
  return true;
}

bool Layer::read(GDALDataset& dataset, Size size, const View& to, int64_t band_step,
                 bool keep) const {
  GDALRasterIOExtraArg extra;
  INIT_RASTERIO_EXTRA_ARG(extra);
  const Rect window =
      window_under(to.rect, size, {dataset.GetRasterXSize(), dataset.GetRasterYSize()}, extra);
  const auto read_from = [&](auto& object, auto... layout) {
    return object.RasterIO(GF_Read, static_cast<int>(window.x), static_cast<int>(window.y),
                           static_cast<int>(window.width), static_cast<int>(window.height), to.data,
                           static_cast<int>(to.rect.width), static_cast<int>(to.rect.height),
                           to.type, layout..., &extra) == CE_None;
  };
  const bool done = band == 0 ? read_from(dataset, dataset.GetRasterCount(), nullptr, to.cell_step,
                                          to.row_step, band_step)
                              : read_from(in(dataset), to.cell_step, to.row_step);
  if (keep || !done) return done;
  if (band == 0) {
    for (GDALRasterBand* each : dataset.GetBands()) drop_blocks(*each, window);
  } else {
    drop_blocks(in(dataset), window);
  }
  return true;
}

}  // namespace gpufilter::plugin
