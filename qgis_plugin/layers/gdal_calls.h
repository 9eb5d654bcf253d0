// Calls to GDAL and to our GDAL plugin: opening datasets, and writing filtered ones.
// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cpl_string.h>
#include <gdal.h>

#include <QString>
#include <QStringList>
#include <functional>
#include <memory>
#include <string>

#include "core/text/dataset_name.h"

namespace gpufilter::qgis {

struct CloseDataset {
  void operator()(GDALDatasetH dataset) const { GDALClose(dataset); }
};
using Dataset = std::unique_ptr<void, CloseDataset>;

[[nodiscard]] CPLStringList gdal_list(const QStringList& texts);

/// Takes the share of the work that is done, and returns whether to go on.
using Progress = std::function<bool(double)>;

/// A GDALProgressFunc whose data is a Progress.
int CPL_STDCALL report_progress(double done, const char* message, void* progress);

/// While it lives, GDAL's warnings and errors on this thread are collected rather than printed.
class GdalMessages {
 public:
  GdalMessages();
  GdalMessages(const GdalMessages&) = delete;
  GdalMessages& operator=(const GdalMessages&) = delete;
  ~GdalMessages();

  /// Throws Error with GDAL's first error, or with `otherwise` if it gave none.
  [[noreturn]] void fail(const std::string& otherwise) const;

  [[nodiscard]] bool has_error() const { return !error_.empty(); }

  QStringList warnings;

 private:
  static void CPL_STDCALL collect(CPLErr level, CPLErrorNum number, const char* message);

  std::string error_;
};

/// Throws Error, saying what to install, unless GDAL has loaded our plugin in this same version.
void check_gdal_plugin();

/// Throws Error with GDAL's message.
[[nodiscard]] Dataset open_raster(const std::string& name, const QStringList& open_options = {});

/// A VRT in memory that shows all of `source`, which must outlive it.
[[nodiscard]] Dataset vrt_of(const Dataset& source);

/// Writes the whole file or none of it. Throws Error.
void save_text(const std::string& text, const QString& path);

/// The name with the second raster `with` in it, and with the ranges that its filters lack. Those
/// take a scan of their input; if `scan` is null they are stand-ins, and no cell is read.
[[nodiscard]] DatasetName completed(const DatasetName& name, const std::string& with,
                                    Progress scan);

/// Computes one cell, so that a device that doesn't work fails the run instead of giving a
/// blank layer. Returns the device that was used, and why.
QString try_filter(const DatasetName& name, const GdalMessages& messages, Progress progress);

/// Calls `work`. The reads of filtered rasters that it makes on this thread, even through QGIS's
/// code, fail once `progress` says to stop. Returns the device of the last read and why, or
/// nothing.
QString watching_reads(const std::function<void()>& work, const Progress& progress);

/// How a virtual output names its input. A relative path is used only where it is safe.
enum class Paths : bool { relative, absolute };

/// Writes `output`, in place of any file of that name. After a failure, nothing has changed.
/// Returns the device that computed the last cells, and why.
QString write_filtered(const DatasetName& name, const QString& output,
                       const QStringList& creation_options, const GdalMessages& messages,
                       Progress progress, Paths paths = Paths::relative);

}  // namespace gpufilter::qgis
