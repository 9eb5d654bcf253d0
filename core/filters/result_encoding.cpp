#include "core/filters/result_encoding.h"

#include <algorithm>
#include <cmath>

#include "core/raster/codec.h"

namespace gpufilter {
namespace {

DataType result_type(const Filter& filter, DataType source) {
  if (filter.type) return *filter.type;
  if (selects_values(filter.kind)) return source;
  if (counts_cells(filter.kind)) return DataType::int32;
  return fits_float32(source) ? DataType::float32 : DataType::float64;
}

/// Whether a source with no invalid cell can still give one: a window without its centre may lie
/// wholly outside the raster, and weights of both signs may add up to zero.
bool invalidates(const Filter& filter) {
  if (filter.kind == Kind::count) return false;
  if (!filter.window.holds(0, 0)) return true;
  return filter.kind == Kind::mean &&
         std::ranges::any_of(filter.window.weights, [](double weight) { return weight < 0; });
}

/// The nodata cell for an integer result of another type than the source's, if one is free or
/// nearly so. Otherwise it takes a mask for each band, which much of GDAL overlooks.
std::optional<uint64_t> spare_integer(const Filter& filter, const Encoding& source, DataType type) {
  // No count is negative.
  if (counts_cells(filter.kind) && !filter.type && filter.nodata != NodataPolicy::holes) {
    return 0xffffffff;
  }
  if (!source.nodata) return std::nullopt;
  const Codec codec = make_codec({.type = type});
  if (is_signed(type) && codec.bytes > 1) return codec.sign;  // the lowest value

  // A result that lies among the source's values seldom meets their nodata value.
  const auto value = make_codec(source).raw<double>(*source.nodata);
  if (std::isnan(value) || !(selects_values(filter.kind) || is_level(filter.kind))) return {};
  const uint64_t cell = codec.nearest(value);
  return codec.raw<double>(cell) == value ? std::optional(cell) : std::nullopt;
}

}  // namespace

bool keeps_source_type(const Filter& filter, DataType source) {
  return filter.type ? *filter.type == source : selects_values(filter.kind);
}

Encoding result_encoding(const Filter& filter, const Encoding& source) {
  Encoding result{.type = result_type(filter, source.type)};

  // Computed floats hold unscaled values. Integers keep the source's step, or they'd lose detail.
  if (selects_values(filter.kind)) {
    result.scale = source.scale;
    result.offset = source.offset;
  } else if (!is_float(result.type) && !counts_cells(filter.kind) && filter.kind != Kind::dev) {
    result.scale = source.scale;
    result.offset = is_level(filter.kind) ? source.offset : 0;
  }

  if (keeps_source_type(filter, source.type)) {
    result.nodata = source.nodata;
    result.masked = source.masked;
    if (result.nodata || result.masked) return result;
  }
  if (is_float(result.type)) {
    result.nodata = quiet_nan_bits(result.type);
  } else if (source.may_be_invalid() || invalidates(filter)) {
    result.nodata = spare_integer(filter, source, result.type);
    result.masked = !result.nodata;
  }
  return result;
}

}  // namespace gpufilter
