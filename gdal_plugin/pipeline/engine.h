// All that computing a dataset's pixels takes.
#pragma once

#include <memory>

#include "gdal_plugin/dataset/result_layout.h"
#include "gdal_plugin/pipeline/device.h"
#include "gdal_plugin/pipeline/result_store.h"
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
  /// If there is one, it takes the place of GDAL's cache.
  std::shared_ptr<ResultStore> store;

  [[nodiscard]] bool samples() const { return size != source->size(); }
  [[nodiscard]] Sampling sampling() const { return {size, source->size()}; }

  // `plan` is the layout's, or a part of it.

  /// Whether the sampled rows cost less one by one than with the rows between them.
  [[nodiscard]] bool skips_rows(const Plan& plan) const;

  /// The source cells that the results in `rect` depend on.
  [[nodiscard]] Rect source_rect(const Plan& plan, const Rect& rect) const {
    return plan.source_rect(sampling().under(rect));
  }

  /// About how long one CPU thread takes for so many cells.
  [[nodiscard]] double cpu_seconds(const Plan& plan, int64_t cells) const;
  /// The same for a GPU, with the copies there and back.
  [[nodiscard]] double gpu_seconds(const cuda::Card& card, const Plan& plan, int64_t cells) const;

  /// Says which kernels run on batches of that size, under CPL_DEBUG.
  void describe(Size batch) const;
};

}  // namespace gpufilter::plugin
