// One run of the command: a chain, from an open input to an output of any format.
#pragma once

#include <cpl_progress.h>
#include <gdal_priv.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "core/text/filter_spec.h"

namespace gpufilter::plugin {

enum class VrtForm : uint8_t { source, pixel_function, processed };

struct OutputJob {
  std::vector<FilterSpec> chain;
  std::string kernel_file;  ///< that the chain was read from, if any
  GDALDataset* input = nullptr;
  bool input_is_callers = false;  ///< given as an object, which may differ from its file
  std::vector<std::string> input_formats;
  std::string output;
  std::string format;  ///< a driver or `stream`; empty to go by the output's extension
  std::vector<std::string> creation_options;
  VrtForm vrt_form = VrtForm::source;
  bool absolute_path = false;
  bool overwrite = false;
  GDALProgressFunc progress = nullptr;
  void* progress_data = nullptr;
};

struct Outcome {
  /// Open for reading; null if it is of a kind that can't be read back.
  std::unique_ptr<GDALDataset> output;
  std::string device;  ///< that computed its last cells, and why
};

[[nodiscard]] Outcome run_job(const OutputJob& job);

}  // namespace gpufilter::plugin
