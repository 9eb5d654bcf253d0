// What is arranged before a driver copies a filtered dataset, so that the job wastes no time.
#pragma once

#include <cpl_conv.h>

#include <optional>
#include <string>

#include "gdal_plugin/command/output_job.h"
#include "gdal_plugin/dataset/filtered_dataset.h"

namespace gpufilter::plugin {

/// Configuration options that hold on this thread while it lives, where the user has set none.
/// Drivers compress and resample on all cores, and a GeoTIFF is copied in small swaths.
/// A job that owns its process may also change how CUDA starts.
class CopySettings {
 public:
  CopySettings(const Engine& engine, GDALDriver& driver, const OutputJob& job);

 private:
  std::optional<CPLConfigOptionSetter> threads_;
  std::optional<CPLConfigOptionSetter> swath_;
};

/// Gives the dataset a temporary file for the results that the driver may come back to. Warns if
/// there is no room for it.
void compute_only_once(FilteredDataset& filtered, GDALDriver& driver, const std::string& output);

}  // namespace gpufilter::plugin
