// The types that a cell can have: every real type of GDAL.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace gpufilter {

enum class DataType : uint8_t {
  uint8,
  int8,
  uint16,
  int16,
  uint32,
  int32,
  uint64,
  int64,
  float16,
  float32,
  float64
};

inline constexpr std::array kDataTypes{DataType::uint8,   DataType::int8,   DataType::uint16,
                                       DataType::int16,   DataType::uint32, DataType::int32,
                                       DataType::uint64,  DataType::int64,  DataType::float16,
                                       DataType::float32, DataType::float64};

/// GDAL's name for the type.
constexpr std::string_view name_of(DataType type) {
  constexpr std::array<std::string_view, kDataTypes.size()> kNames{
      "Byte",   "Int8",  "UInt16",  "Int16",   "UInt32", "Int32",
      "UInt64", "Int64", "Float16", "Float32", "Float64"};
  return kNames[static_cast<size_t>(type)];
}

constexpr bool is_float(DataType type) { return type >= DataType::float16; }

constexpr bool is_signed(DataType type) {
  return is_float(type) || (static_cast<int>(type) & 1) != 0;
}

constexpr int bytes_of(DataType type) {
  const int index = static_cast<int>(type);
  return is_float(type) ? 2 << (index - static_cast<int>(DataType::float16)) : 1 << (index / 2);
}

/// Whether Float32 holds every value of the type.
constexpr bool fits_float32(DataType type) {
  return bytes_of(type) <= 2 || type == DataType::float32;
}

constexpr uint64_t quiet_nan_bits(DataType float_type) {
  if (float_type == DataType::float16) return 0x7e00;
  return float_type == DataType::float32 ? 0x7fc00000 : 0x7ff8000000000000;
}

/// Calls `visit` with a zero of the unsigned integer type that is as wide as `type`.
template <class Visit>
decltype(auto) with_storage(DataType type, const Visit& visit) {
  switch (bytes_of(type)) {
    case 1:
      return visit(uint8_t{});
    case 2:
      return visit(uint16_t{});
    case 4:
      return visit(uint32_t{});
    default:
      return visit(uint64_t{});
  }
}

}  // namespace gpufilter
