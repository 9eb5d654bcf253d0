// All that computing a dataset's pixels takes.
#pragma once

#include <memory>

#include "gdal_plugin/dataset/result_layout.h"
#include "gdal_plugin/pipeline/device.h"
#include "gdal_plugin/pipeline/sampling.h"
#include "gdal_plugin/source/source.h"

namespace gpufilter::plugin {

/// Any thread may use it.
struct Engine {
  std::shared_ptr<Source> source;
  std::shared_ptr<Device> device;
  ResultLayout layout;
  /// Of the result. If that is less than the source's, it holds the exact results at a sample.
  Size size = source->size();

  [[nodiscard]] bool samples() const { return size != source->size(); }
  [[nodiscard]] Sampling sampling() const { return {size, source->size()}; }

  /// Whether the sampled rows of a band cost less one by one than with the rows between them.
  [[nodiscard]] bool skips_rows(int band) const;

  /// The source cells that a band's results in `rect` depend on.
  [[nodiscard]] Rect source_rect(int band, const Rect& rect) const {
    return layout.bands[band].plan.source_rect(sampling().under(rect));
  }

  /// About how long one CPU thread takes for so many of a band's results.
  [[nodiscard]] double cpu_seconds(int band, int64_t cells) const;

  /// Says which kernels run on batches of that size, under CPL_DEBUG.
  void describe(Size batch) const;
};

}  // namespace gpufilter::plugin
