#include "gdal_plugin/vrt/invalid_cells.h"

#include <gdal_priv.h>

#include <array>
#include <cmath>
#include <cstring>
#include <vector>

#include "gdal_plugin/dataset/band_encoding.h"

namespace gpufilter::plugin {

bool has_nodata(GDALRasterBand& band, double value) {
  const auto nodata = declared_nodata(band);
  return nodata && (*nodata == value || (std::isnan(*nodata) && std::isnan(value)));
}

void mark_invalid_cells(GDALRasterBand& band, const Request& request, double marker) {
  if (band.GetMaskFlags() == GMF_ALL_VALID) return;

  const View& to = request.buffer;
  std::vector<std::byte> valid(to.rect.area());
  const View mask = View::packed(to.rect, GDT_Byte, valid.data());
  Request{request.window, mask, request.extra}.read_from(*band.GetMaskBand());

  std::array<std::byte, 2 * sizeof(double)> cell{};
  GDALCopyWords(&marker, GDT_Float64, 0, cell.data(), to.type, 0, 1);
  const int bytes = GDALGetDataTypeSizeBytes(to.type);
  for (int64_t y = to.rect.y; y < to.rect.bottom(); ++y) {
    for (int64_t x = to.rect.x; x < to.rect.right(); ++x) {
      if (*mask.at(x, y) == std::byte{0}) std::memcpy(to.at(x, y), cell.data(), bytes);
    }
  }
}

}  // namespace gpufilter::plugin
