#include "core/filters/result_encoding.h"

#include <algorithm>
#include <cmath>

#include "core/raster/codec.h"

namespace gpufilter {
namespace {

/// Such results leave 0 free to be nodata.
bool counts_from_one(const Filter& filter) {
  return filter.info->result == Quantity::shade || filter.info->result == Quantity::category;
}

DataType result_type(const Filter& filter, DataType source) {
  if (filter.type) return *filter.type;
  if (filter.info->result == Quantity::source_value) return source;
  if (filter.info->result == Quantity::count) return DataType::int32;
  if (counts_from_one(filter)) return DataType::uint8;
  return fits_float32(source) ? DataType::float32 : DataType::float64;
}

/// The lowest value of an integer type that is signed, and wide enough to spare one.
std::optional<uint64_t> lowest_as_nodata(DataType type) {
  if (!is_signed(type) || bytes_of(type) == 1) return std::nullopt;
  return make_codec({.type = type}).sign;
}

/// The nodata cell for an integer result of another type than the source's, if one is free or
/// nearly so. Otherwise it takes a mask for each band, which much of GDAL overlooks.
std::optional<uint64_t> spare_integer(const Filter& filter, const Encoding& source, DataType type) {
  // No count is negative.
  if (filter.info->result == Quantity::count && !filter.type &&
      filter.nodata != NodataPolicy::holes) {
    return 0xffffffff;
  }
  if (!source.nodata) return std::nullopt;
  const Codec codec = make_codec({.type = type});
  if (const auto lowest = lowest_as_nodata(type)) return lowest;

  // A result that lies among the source's values seldom meets their nodata value.
  const auto value = make_codec(source).raw<double>(*source.nodata);
  if (std::isnan(value) || !filter.info->gives_level()) return {};
  const uint64_t cell = codec.nearest(value);
  return codec.raw<double>(cell) == value ? std::optional(cell) : std::nullopt;
}

/// Whether `wide` holds every value of `type`.
bool holds_type(DataType wide, DataType type) {
  if (is_float(type)) return is_float(wide) && bytes_of(wide) >= bytes_of(type);
  if (is_signed(type) && !is_signed(wide)) return false;
  // A float holds the integers of half its width, and a signed type the unsigned ones likewise.
  const bool alike = !is_float(wide) && is_signed(wide) == is_signed(type);
  return bytes_of(wide) >= (alike ? 1 : 2) * bytes_of(type);
}

}  // namespace

Encoding common_encoding(std::span<const Encoding> encodings) {
  // Of two types as wide, the integer one comes first and stays.
  std::optional<DataType> narrowest;
  for (const DataType type : kDataTypes) {
    const auto held = [&](const Encoding& one) { return holds_type(type, one.type); };
    if (std::ranges::all_of(encodings, held) &&
        (!narrowest || bytes_of(type) < bytes_of(*narrowest))) {
      narrowest = type;
    }
  }
  Encoding common{.type = narrowest.value_or(DataType::float64)};
  if (is_float(common.type)) {
    common.nodata = quiet_nan_bits(common.type);
  } else if (std::ranges::any_of(encodings, &Encoding::may_be_invalid)) {
    common.nodata = lowest_as_nodata(common.type);
    common.masked = !common.nodata;
  }
  return common;
}

bool invalidates(const Filter& filter) {
  if (filter.info->empty_window_is_valid) return false;
  if (filter.info->gaps != Gaps::none) return true;
  if (filter.info->on_ground) return !filter.info->gives_level();
  if (!filter.window.holds(0, 0)) return true;
  return filter.info->normalises() &&
         std::ranges::any_of(filter.window.weights, [](double weight) { return weight < 0; });
}

bool keeps_source_type(const Filter& filter, DataType source) {
  if (counts_from_one(filter)) return false;  // the source's nodata value may be one of its own
  return filter.type ? *filter.type == source : filter.info->result == Quantity::source_value;
}

Encoding result_encoding(const Filter& filter, const Encoding& source) {
  Encoding result{.type = result_type(filter, source.type)};

  // Computed floats hold unscaled values. Integers keep the source's step, or they'd lose detail.
  if (filter.info->result == Quantity::source_value) {
    result.scale = source.scale;
    result.offset = source.offset;
  } else if (!is_float(result.type) &&
             (filter.info->keeps_units() || filter.info->result == Quantity::square)) {
    result.scale = source.scale;
    result.offset = filter.info->gives_level() ? source.offset : 0;
  }

  if (keeps_source_type(filter, source.type)) {
    result.nodata = source.nodata;
    result.masked = source.masked;
    if (result.nodata || result.masked) return result;
  }
  if (is_float(result.type)) {
    result.nodata = quiet_nan_bits(result.type);
  } else if (counts_from_one(filter)) {
    result.nodata = 0;
  } else if (source.may_be_invalid() || invalidates(filter)) {
    result.nodata = spare_integer(filter, source, result.type);
    result.masked = !result.nodata;
  }
  return result;
}

}  // namespace gpufilter
