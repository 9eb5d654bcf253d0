// How another library in the process, such as the QGIS provider, has the plugin do a job.
// It links nothing of the plugin's: it finds a JobInterface in the GPUFILTER driver's pDriverData,
// so it reaches the copy of the plugin that GDAL uses, whoever loaded it.
#pragma once

#include <cpl_progress.h>

namespace gpufilter::plugin {

/// To be raised with any change to the types below, or to what their members mean.
inline constexpr int kJobInterfaceVersion = 3;

/// Text is UTF-8. A list ends with a null pointer, and a null list is empty.
struct JobRequest {
  const char* input;           ///< any name that GDAL opens
  const char* const* filters;  ///< each as for --filter, in the order in which they run
  const char* with;            ///< a second raster for the filters that await it, or empty
  const char* output;          ///< its extension chooses the format
  const char* const* creation_options;
  bool absolute_path;         ///< as the command's --absolute-path
  GDALProgressFunc progress;  ///< may be null
  void* progress_data;
};

/// `version` and `release` stay first in every version, so that a caller can always check them.
struct JobInterface {
  int version;
  const char* release;  ///< gpufilter's, such as 0.1.0

  /// Writes the output, in place of any file of that name. Returns the device that computed the
  /// last cells and why, as text to be freed with VSIFree; it is empty for a virtual output.
  /// A failure is reported with CPLError, and returns null.
  char* (*run)(const JobRequest* request) noexcept;

  /// Writes nothing. Returns, in the same way, the GPUFILTER: name of the result, with the values
  /// of open_values.h filled in. Unless it `scans`, it reads no cell and those are stand-ins.
  char* (*complete)(const JobRequest* request, bool scans) noexcept;

  /// Calls `work`, which must not throw. The reads of filtered datasets that it makes on this
  /// thread, through VRTs or code that passes no callback, fail once `progress` says to stop. Both
  /// get `data`. Returns the device of the last read, as `run` does.
  char* (*watch)(void (*work)(void* data), GDALProgressFunc progress, void* data) noexcept;
};

/// For the driver to publish. Only the GDAL plugin defines it.
[[nodiscard]] JobInterface* job_interface();

}  // namespace gpufilter::plugin
