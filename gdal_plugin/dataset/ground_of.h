// Reads where a dataset lies on the ground, and the units of its heights.
#pragma once

#include <string>
#include <string_view>

#include "core/filters/filter.h"
#include "core/raster/ground.h"

class GDALDataset;

namespace gpufilter::plugin {

/// The heights' unit is the band's if that is a length, else the vertical CRS's, else the projected
/// CRS's own, else metres.
[[nodiscard]] Ground ground_of(GDALDataset& dataset, std::string_view band_unit);

/// Whether the filter's result is in the unit of its input.
[[nodiscard]] bool keeps_unit(const Filter& filter);

/// The unit of a result that doesn't keep its input's; empty if it has none.
[[nodiscard]] std::string own_unit(const Filter& filter, const std::string& band_unit);

}  // namespace gpufilter::plugin
