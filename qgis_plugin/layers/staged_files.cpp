// New GeoTIFFs for a folder, which appear together or not at all and replace nothing.
// SPDX-License-Identifier: GPL-2.0-or-later
#include "qgis_plugin/layers/staged_files.h"

#include <QRegularExpression>
#include <algorithm>

#include "core/system/error.h"

namespace gpufilter::qgis {
namespace {

QString safe_stem(QString title) {
  constexpr int kLongest = 50;  // a letter may take four bytes, of a name's 255
  static const QRegularExpression unsafe(R"([^\p{L}\p{M}\p{N}-]+)");
  static const QRegularExpression ends("^[_-]+|[_-]+$");
  static const QRegularExpression unusable(R"(^(|con|prn|aux|nul|com\d|lpt\d)$)",
                                           QRegularExpression::CaseInsensitiveOption);
  title.replace(unsafe, "_");
  if (title.size() > kLongest)
    title.truncate(kLongest - (title.at(kLongest).isLowSurrogate() ? 1 : 0));
  title.remove(ends);
  return title.contains(unusable) ? title + "layer" : title;
}

}  // namespace

StagedFiles::StagedFiles(const QString& folder) : folder_(QDir(folder).absolutePath()) {
  for (QString path = folder_.path(); !QFileInfo::exists(path) && !made_.contains(path);
       path = QFileInfo(path).path()) {
    made_.append(path);
  }
  QDir().mkpath(folder_.path());
  if (!stage_.emplace(folder_.filePath(".gpufilter-XXXXXX")).isValid()) {
    remove_empty_folders();
    throw Error(
        ("can't write in the folder " + folder + ": " + stage_->errorString()).toStdString());
  }
  taken_ = folder_.entryList(QDir::AllEntries | QDir::System);
}

StagedFiles::~StagedFiles() {
  stage_.reset();
  remove_empty_folders();
}

void StagedFiles::remove_empty_folders() {
  for (const QString& path : made_) QDir().rmdir(path);
}

QString StagedFiles::new_name(const QString& title) {
  const QString stem = safe_stem(title);
  QString name = stem + ".tif";
  // A side file that was left behind would be read with the new file.
  const auto clashes = [&](const QString& other) {
    return other.startsWith(name, Qt::CaseInsensitive);
  };
  for (int number = 2; std::any_of(taken_.cbegin(), taken_.cend(), clashes); ++number) {
    name = stem + '_' + QString::number(number) + ".tif";
  }
  taken_.append(name);
  return name;
}

void StagedFiles::commit() {
  QStringList moved;
  for (const QString& name : QDir(stage_->path()).entryList(QDir::Files)) {
    // This refuses to replace a file.
    if (QFile file(staged_path(name)); !file.rename(final_path(name))) {
      for (const QString& path : moved) QFile::remove(path);
      throw Error(("can't write " + final_path(name) + ": " + file.errorString()).toStdString());
    }
    moved.append(final_path(name));
  }
}

}  // namespace gpufilter::qgis
