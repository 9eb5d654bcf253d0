// How a band stores its values, and how it marks the invalid ones.
#pragma once

#include <cstdint>
#include <optional>

#include "core/raster/data_type.h"

namespace gpufilter {

struct Encoding {
  DataType type = DataType::uint8;
  /// The nodata cell's bits, zero-extended. NaN is invalid whether or not it is declared here.
  std::optional<uint64_t> nodata;
  /// Whether tiles come with a mask, in which 0 marks an invalid cell.
  bool masked = false;
  /// A cell stands for `cell * scale + offset`. The scale is finite and not zero.
  double scale = 1;
  double offset = 0;

  [[nodiscard]] bool scaled() const { return scale != 1 || offset != 0; }
  [[nodiscard]] bool may_be_invalid() const { return nodata || masked || is_float(type); }
  bool operator==(const Encoding&) const = default;
};

}  // namespace gpufilter
