// Writes a job as a VRT, in any of the three forms.
#pragma once

#include <string>

#include "gdal_plugin/command/output_job.h"

namespace gpufilter::plugin {

/// Computes no pixel. Throws Error if the chain doesn't suit the input.
[[nodiscard]] std::string vrt_text(const OutputJob& job);

}  // namespace gpufilter::plugin
