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
#include "core/raster/window.h"

namespace gpufilter {

struct Filter {
  const FilterInfo* info = nullptr;
  Window window;  ///< holds at least one cell
  Ellipse sigma;  ///< in cells; 0 unless the weights are Gaussian
  std::map<std::string, double, std::less<>> numbers;  ///< its own options, by key
  /// How many cells each of the window's stands for. It is more than 1 only in a preview.
  double gain = 1;
  NodataPolicy nodata = NodataPolicy::ignore;
  EdgePolicy edge = EdgePolicy::ignore;
  std::optional<DataType> type;  ///< the `type` option, with `source` replaced by that type

  bool operator==(const Filter&) const = default;
};

}  // namespace gpufilter
