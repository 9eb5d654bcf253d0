#include "gdal_plugin/dataset/band_encoding.h"

#include <gdal_priv.h>

#include <cmath>
#include <string>

#include "core/raster/codec.h"
#include "core/system/error.h"
#include "gdal_plugin/support/view.h"

namespace gpufilter::plugin {
namespace {

std::string dataset_name_of(GDALRasterBand& band) {
  return band.GetDataset() ? band.GetDataset()->GetDescription() : "";
}

DataType type_of(GDALRasterBand& band) {
  for (const DataType type : kDataTypes) {
    if (gdal_type(type) == band.GetRasterDataType()) return type;
  }
  const std::string name = dataset_name_of(band);
  throw Error(name + " holds complex numbers (" + GDALGetDataTypeName(band.GetRasterDataType()) +
              "), which can't be filtered; filter their amplitude, DERIVED_SUBDATASET:AMPLITUDE:" +
              name + ", or their intensity, DERIVED_SUBDATASET:INTENSITY:" + name);
}

/// A nodata value stands for the nearest float, or is cut to a whole number as GDAL's masks cut it.
/// One beyond the type's range marks no cell.
std::optional<uint64_t> nodata_of(GDALRasterBand& band, DataType type) {
  int declared = FALSE;
  uint64_t bits = 0;
  if (type == DataType::int64) {
    bits = static_cast<uint64_t>(band.GetNoDataValueAsInt64(&declared));
  } else if (type == DataType::uint64) {
    bits = band.GetNoDataValueAsUInt64(&declared);
  } else {
    const double value = band.GetNoDataValue(&declared);
    const Codec codec = make_codec({.type = type});
    if (std::isnan(value)) {
      bits = quiet_nan_bits(type);
      declared = declared && is_float(type);
    } else if (is_float(type)) {
      bits = codec.nearest(value);
      declared = declared && std::isinf(codec.raw<double>(bits)) == std::isinf(value);
    } else {
      bits = codec.nearest(std::trunc(value));
      const auto held = codec.raw<double>(bits);
      declared = declared && held == std::trunc(value) &&
                 (held == value || (band.GetMaskFlags() & GMF_NODATA) != 0);
    }
  }
  return declared ? std::optional(bits) : std::nullopt;
}

}  // namespace

std::optional<double> declared_nodata(GDALRasterBand& band) {
  int declared = FALSE;
  const double value = band.GetNoDataValue(&declared);
  return declared ? std::optional(value) : std::nullopt;
}

Encoding encoding_of(GDALRasterBand& band) {
  const DataType type = type_of(band);
  const Encoding encoding{.type = type,
                          .nodata = nodata_of(band, type),
                          .scale = band.GetScale(),
                          .offset = band.GetOffset()};
  if (encoding.scale == 0 || !std::isfinite(encoding.scale) || !std::isfinite(encoding.offset)) {
    throw Error("band " + std::to_string(band.GetBand()) + " of " + dataset_name_of(band) +
                " has a scale of 0, or a scale or offset that is not finite");
  }
  return encoding;
}

}  // namespace gpufilter::plugin
