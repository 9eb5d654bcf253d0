// Filters an open input into an output of any format, for the command and the job interface.
#pragma once

#include <cpl_progress.h>
#include <gdal_priv.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "core/text/stack.h"

namespace gpufilter::plugin {

enum class VrtForm : uint8_t { source, pixel_function, processed };

struct OutputJob {
  Chain chain;              ///< it may have the open values of open_values.h
  std::string with;         ///< the name of a second raster, or empty
  std::string kernel_file;  ///< the file that a kernel came from, which is not to be overwritten
  GDALDataset* input = nullptr;
  /// The caller passed an open dataset. It may have unsaved changes, so it is not reopened by name.
  bool input_is_callers = false;
  std::vector<std::string> input_formats;
  std::string output;
  std::string format;  ///< a driver or `stream`; empty to go by the output's extension
  std::vector<std::string> creation_options;
  VrtForm vrt_form = VrtForm::source;
  bool absolute_path = false;
  bool overwrite = false;
  bool owns_process = false;  ///< the process runs this job and then ends
  GDALProgressFunc progress = nullptr;
  void* progress_data = nullptr;
};

struct Outcome {
  /// Open for reading; null if it is of a kind that can't be read back.
  std::unique_ptr<GDALDataset> output;
  std::string device;  ///< the device that computed the last cells, and why; empty if virtual
  int64_t pixels_computed = 0;
};

/// Throws Error, or Cancelled if the progress callback or a signal stops it.
[[nodiscard]] Outcome run_job(const OutputJob& job);

}  // namespace gpufilter::plugin
