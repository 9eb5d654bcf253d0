#include "gdal_plugin/source/band_tile.h"

#include <algorithm>
#include <vector>

#include "core/raster/far_nodata.h"

namespace gpufilter::plugin {
namespace {

void read_mask(Source& source, int band, Masking masking, const Tile& tile,
               const std::stop_token& stop) {
  if (masking.own) {
    source.read({band, true}, View::mask_of(tile), stop);
  } else {
    std::fill_n(tile.mask, tile.rect.area(), 255);
  }
  if (masking.alpha == 0) return;

  // As Float32, since a conversion to Byte would turn an alpha of 0.3 into 0.
  constexpr int64_t kRows = 32;
  std::vector<float> alpha(tile.rect.width * kRows);
  for_each_piece(tile.rect, {tile.rect.width, kRows}, [&](const Rect& rows) {
    source.read({masking.alpha}, View::packed(rows, GDT_Float32, alpha.data()), stop);
    uint8_t* const mask = tile.crop(rows).mask;
    for (int64_t i = 0; i < rows.area(); ++i) mask[i] = alpha[i] == 0 ? 0 : mask[i];
  });
}

}  // namespace

Masking Masking::of(GDALDataset& dataset, int band) {
  const int flags = dataset.GetRasterBand(band)->GetMaskFlags();
  return {flags != GMF_NODATA && (flags & (GMF_ALL_VALID | GMF_ALPHA)) == 0,
          alpha_band_of(dataset)};
}

int alpha_band_of(GDALDataset& dataset) {
  for (int number = dataset.GetRasterCount(); number > 0; --number) {
    if (dataset.GetRasterBand(number)->GetColorInterpretation() == GCI_AlphaBand) {
      return dataset.GetRasterCount() > 1 ? number : 0;
    }
  }
  return 0;
}

void read_tile(Source& source, int band, Masking masking, const Codec& codec, const Tile& tile,
               const std::stop_token& stop) {
  source.read({band}, View::cells_of(tile), stop);
  if (tile.mask) read_mask(source, band, masking, tile, stop);
  mark_far_nodata(codec, tile);
}

}  // namespace gpufilter::plugin
