// All that computing a dataset's pixels takes.
#pragma once

#include <memory>

#include "gdal_plugin/device.h"
#include "gdal_plugin/recipe.h"
#include "gdal_plugin/source.h"

namespace gpufilter::plugin {

/// Any thread may use it.
struct Engine {
  std::shared_ptr<Source> source;
  std::shared_ptr<Device> device;
  Recipe recipe;

  /// Says which kernels run on batches of that size, under CPL_DEBUG.
  void describe(Size batch) const;
};

}  // namespace gpufilter::plugin
