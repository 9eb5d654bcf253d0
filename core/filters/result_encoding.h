// The type, nodata value, mask and scale of a filter's result.
#pragma once

#include "core/filters/filter.h"
#include "core/raster/encoding.h"

namespace gpufilter {

/// Whether the result keeps the source's type, and with it its nodata value, mask or alpha.
/// A computed Float32 result of a Float32 source does not, unless `type` asks for it.
[[nodiscard]] bool keeps_source_type(const Filter& filter, DataType source);

/// A result marks every invalid cell: with its nodata value if it has one, and in its mask if it
/// is masked. One that has neither can't be invalid.
[[nodiscard]] Encoding result_encoding(const Filter& filter, const Encoding& source);

}  // namespace gpufilter
