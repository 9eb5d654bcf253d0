// Computes a rectangle of one band: source, padded tile, back end.
#pragma once

#include <stop_token>

#include "core/run/run_plan.h"
#include "gdal_plugin/pipeline/engine.h"

namespace gpufilter::plugin {

/// The memory that `compute` takes, its result included.
[[nodiscard]] int64_t bytes_to_compute(const Engine& engine, int band, const Rect& rect);

/// The CPU's threads share the work in so many `strips`.
[[nodiscard]] OwnedTile compute(const Engine& engine, Backend& backend, int band, const Rect& rect,
                                int strips, int threads, const std::stop_token& stop);

}  // namespace gpufilter::plugin
