#include "gdal_plugin/dataset/request.h"

#include <gdal_priv.h>

#include <cstring>

#include "gdal_plugin/source/chunk_grid.h"
#include "gdal_plugin/support/errors.h"

namespace gpufilter::plugin {
namespace {

std::string cannot_read(const GDALDataset* dataset) {
  return std::string("cannot read ") + (dataset ? dataset->GetDescription() : "a mask");
}

}  // namespace

Request Request::of(GDALRWFlag flag, int x, int y, int width, int height, void* data,
                    int buffer_width, int buffer_height, GDALDataType type, GSpacing cell_step,
                    GSpacing row_step, const GDALRasterIOExtraArg* extra) {
  if (flag != GF_Read) refuse_change();
  Request request = of({{x, y, buffer_width, buffer_height},
                        type,
                        static_cast<std::byte*>(data),
                        cell_step,
                        row_step});
  request.window = {x, y, width, height};
  GDALCopyRasterIOExtraArg(&request.extra, const_cast<GDALRasterIOExtraArg*>(extra));
  return request;
}

Request Request::of(const View& view) {
  Request request{view.rect, view};
  INIT_RASTERIO_EXTRA_ARG(request.extra);
  return request;
}

bool Request::resamples() const {
  if (window != buffer.rect) return true;
  const auto differs = [](double exact, int64_t rounded) {
    return exact != static_cast<double>(rounded);
  };
  return extra.bFloatingPointWindowValidity && extra.eResampleAlg != GRIORA_NearestNeighbour &&
         (differs(extra.dfXOff, window.x) || differs(extra.dfYOff, window.y) ||
          differs(extra.dfXSize, window.width) || differs(extra.dfYSize, window.height));
}

void Request::read_from(GDALRasterBand& band) const {
  checked([&] { return pass_to([&](auto... all) { return band.RasterIO(all...); }) == CE_None; },
          [&] { return cannot_read(band.GetDataset()); });
}

void Request::read_from(GDALDataset& dataset, int64_t band_step) const {
  const auto read = [&](GDALRWFlag flag, int x, int y, int width, int height, void* data,
                        int buffer_width, int buffer_height, GDALDataType type, GSpacing cell_step,
                        GSpacing row_step, GDALRasterIOExtraArg* extra) {
    return dataset.RasterIO(flag, x, y, width, height, data, buffer_width, buffer_height, type,
                            dataset.GetRasterCount(), nullptr, cell_step, row_step, band_step,
                            extra);
  };
  checked([&] { return pass_to(read) == CE_None; }, [&] { return cannot_read(&dataset); });
}

View block_view(GDALRasterBand& band, int column, int row, void* data) {
  const Size size = block_of(band);
  const View block = View::packed({column * size.width, row * size.height, size.width, size.height},
                                  band.GetRasterDataType(), data);
  const View inside = block.clipped({0, 0, band.GetXSize(), band.GetYSize()});
  if (inside.rect != block.rect) std::memset(data, 0, block.row_step * size.height);
  return inside;
}

}  // namespace gpufilter::plugin
