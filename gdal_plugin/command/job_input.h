// A job's input under its filters, and the values that those leave to be found from it.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "gdal_plugin/command/output_job.h"
#include "gdal_plugin/dataset/filtered_dataset.h"

namespace gpufilter::plugin {

/// Whether overviews=preview is honoured. Previews are approximate, so stored outputs drop them.
enum class Previews : uint8_t { kept, dropped };

/// Reopens the input by name if that gives the same pixels, so that the worker threads need not
/// share the caller's handle.
[[nodiscard]] std::unique_ptr<FilteredDataset> filter_input(const OutputJob& job,
                                                            Previews previews);

/// The job with its open values filled in. `low` and `high` take a scan of their filter's input;
/// without one they get stand-ins, which serve to check the rest. Throws Error, or Cancelled.
[[nodiscard]] OutputJob completed(const OutputJob& job, const std::optional<Progress>& scan);

}  // namespace gpufilter::plugin
