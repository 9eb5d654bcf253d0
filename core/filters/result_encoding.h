// The type, nodata value, mask and scale of a filter's result.
#pragma once

#include <span>

#include "core/filters/filter.h"
#include "core/raster/encoding.h"

namespace gpufilter {

/// Whether the result keeps the source's type, and with it its nodata value, mask or alpha.
/// A computed Float32 result of a Float32 source does not, unless `type` asks for it.
[[nodiscard]] bool keeps_source_type(const Filter& filter, DataType source);

/// A result marks every invalid cell: with its nodata value if it has one, and in its mask if it
/// is masked. One that has neither can't be invalid.
[[nodiscard]] Encoding result_encoding(const Filter& filter, const Encoding& source);

/// Whether a valid cell among valid ones can still have no result: a window without its centre may
/// lie wholly outside the raster, weights of both signs may add up to zero, and too few cells fix
/// no slope.
[[nodiscard]] bool invalidates(const Filter& filter);

/// The narrowest type that holds the values of all, or else Float64, with one way to mark invalid
/// cells. It has no scale.
[[nodiscard]] Encoding common_encoding(std::span<const Encoding> encodings);

}  // namespace gpufilter
