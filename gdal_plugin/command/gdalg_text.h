// Writes a job as a .gdalg.json file: the command line that streams its result.
#pragma once

#include <string>

#include "gdal_plugin/command/output_job.h"

namespace gpufilter::plugin {

/// Throws Error if the chain doesn't suit the input.
[[nodiscard]] std::string gdalg_text(const OutputJob& job);

}  // namespace gpufilter::plugin
