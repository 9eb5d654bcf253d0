// New GeoTIFFs for a folder, which appear together or not at all and replace nothing.
// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <QDir>
#include <QString>
#include <QStringList>
#include <QTemporaryDir>
#include <optional>

namespace gpufilter::qgis {

/// They are written in a hidden folder within. All here throw Error.
class StagedFiles {
 public:
  /// Makes the folder if need be.
  explicit StagedFiles(const QString& folder);
  StagedFiles(const StagedFiles&) = delete;
  StagedFiles& operator=(const StagedFiles&) = delete;
  ~StagedFiles();

  /// A file name like `title` that any system takes, and that neither the folder nor an earlier
  /// call has in any letter case.
  [[nodiscard]] QString new_name(const QString& title);

  [[nodiscard]] QString staged_path(const QString& name) const { return stage_->filePath(name); }
  [[nodiscard]] QString final_path(const QString& name) const { return folder_.filePath(name); }

  /// Moves all that was written, side files included, into the folder.
  void commit();

 private:
  void remove_empty_folders();

  QDir folder_;
  QStringList made_;  ///< the folders that didn't exist, innermost first
  std::optional<QTemporaryDir> stage_;
  QStringList taken_;
};

}  // namespace gpufilter::qgis
