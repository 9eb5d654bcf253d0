// How a virtual output names its input, so that it opens from any folder.
#pragma once

#include <string>

#include "core/text/dataset_name.h"
#include "gdal_plugin/command/output_job.h"

namespace gpufilter::plugin {

struct StoredSource {
  /// The job's chain after the input's own filters, on a source with an absolute path.
  DatasetName name;
  /// That source as the output stores it.
  std::string stored;
  bool relative = false;  ///< to the output's folder
};

/// The job's chain after the input's own filters, and its second raster after the input's own.
[[nodiscard]] DatasetName job_name(const OutputJob& job);

/// The path is relative where the two files are likely to be moved together: where they share a
/// folder below the root. Throws Error if the input has no name to open it by.
[[nodiscard]] StoredSource stored_source(const OutputJob& job);

/// With the input's open options in its name. Throws Error if that can't hold them.
[[nodiscard]] StoredSource with_open_options(StoredSource source, const OutputJob& job);

}  // namespace gpufilter::plugin
