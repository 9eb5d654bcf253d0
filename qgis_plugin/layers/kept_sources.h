// Copies of the temporary files that a permanent virtual output would read.
// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <QDir>
#include <QMap>
#include <QString>
#include <QStringList>

#include "qgis_plugin/layers/gdal_calls.h"

namespace gpufilter::qgis {

/// The copies go in a numbered folder in OUTPUT.sources/, which is removed again unless committed.
/// Earlier runs' folders stay until then, so a failure leaves the old output whole.
class KeptSources {
 public:
  KeptSources(const QString& output, QStringList temporary_folders, Progress progress);
  KeptSources(const KeptSources&) = delete;
  KeptSources& operator=(const KeptSources&) = delete;
  ~KeptSources();

  /// A name for the same dataset that will outlive the temporary files, if the output will.
  [[nodiscard]] QString keep(const QString& name);

  /// Where the copies are; empty if there are none.
  [[nodiscard]] const QString& folder() const { return folder_; }

  /// To be called once the output has been replaced.
  void commit();

 private:
  [[nodiscard]] bool is_temporary(const QString& path) const;
  [[nodiscard]] QString keep_one(const QString& name);
  [[nodiscard]] QString new_path_for(const QString& path);
  void copy_vrt(const QString& path, const QString& copy);
  void copy_cells(const QString& path, const QString& copy);
  void copy_files(const QString& name, const QString& copy);

  QString output_;
  QDir root_;
  QStringList temporary_folders_;
  Progress progress_;
  QString folder_;
  QMap<QString, QString> copies_;  ///< by the original's path
  bool committed_ = false;
};

}  // namespace gpufilter::qgis
