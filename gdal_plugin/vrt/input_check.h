// Checks that a VRT passed the source's cells to a pixel function or processing step unchanged.
#pragma once

#include <optional>

#include "gdal_plugin/vrt/function_source.h"

namespace gpufilter::plugin {

struct InputCheck {
  /// Whether every valid cell of the source arrived unchanged.
  bool unchanged = true;
  /// What the VRT put in place of an invalid cell, if the window holds one.
  std::optional<double> filler;
};

/// Reads the noted window of `band` again and compares it with `input`, which has the size of the
/// note's buffer. With `unscaled`, the input should have had scale and offset applied.
[[nodiscard]] InputCheck check_input(const Note& note, int band, const View& input, bool unscaled);

}  // namespace gpufilter::plugin
