// One filter with every option decided: checked, defaults filled in, distances in cells.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/filters/catalogue.h"
#include "core/raster/data_type.h"
#include "core/raster/policies.h"
#include "core/raster/sizing.h"
#include "core/raster/window.h"

namespace gpufilter {

struct Filter {
  const FilterInfo* info = nullptr;
  Window window;  ///< holds at least one cell
  Ellipse sigma;  ///< in cells; 0 unless the weights are Gaussian
  /// Gives those two for each row, where they vary with latitude. They are then the middle row's.
  std::optional<Sizing> by_row;
  bool is_cut = false;  ///< whether some rows' windows are cut to the filter's limit
  Ground ground;
  /// Its own options, by key. A choice is its place among the option's, from 0. An optional one
  /// is here only if it was given.
  std::map<std::string, double, std::less<>> numbers;
  std::vector<double> classes;  ///< its option of OptionType::numbers
  std::string expression;       ///< its option of OptionType::expression
  /// How many cells each of the window's stands for. It is more than 1 only in a preview.
  double gain = 1;
  NodataPolicy nodata = NodataPolicy::ignore;
  EdgePolicy edge = EdgePolicy::ignore;
  std::optional<DataType> type;  ///< the `type` option, with `source` replaced by that type

  bool operator==(const Filter&) const = default;
};

/// Whether it is a speckle filter that takes its input for intensity, which is never negative.
[[nodiscard]] inline bool expects_intensity(const Filter& filter) {
  const auto values = filter.numbers.find("values");
  return values != filter.numbers.end() && values->second == 0;
}

}  // namespace gpufilter
