// Computes a rectangle of some bands: source, padded tiles, back end.
#pragma once

#include <stop_token>
#include <vector>

#include "core/run/backend.h"
#include "gdal_plugin/pipeline/engine.h"

namespace gpufilter::plugin {

// `plan` is the engine's, or the part of it that makes some bands.

/// The bytes that a cell takes over all the plan's sources, and over its results.
[[nodiscard]] int64_t source_bytes_per_cell(const Plan& plan);
[[nodiscard]] int64_t result_bytes_per_cell(const Plan& plan);

[[nodiscard]] std::vector<OwnedTile> allocate_results(Backend& backend, const Plan& plan,
                                                      const Rect& rect);

/// The memory that `compute` takes, its results included.
[[nodiscard]] int64_t bytes_to_compute(const Engine& engine, const Plan& plan, const Rect& rect);

/// The CPU's threads share the work in so many `strips`.
[[nodiscard]] std::vector<OwnedTile> compute(const Engine& engine, Backend& backend,
                                             const Plan& plan, const Rect& rect, int strips,
                                             int threads, const std::stop_token& stop);

}  // namespace gpufilter::plugin
