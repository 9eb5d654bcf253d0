// Copies of the temporary files that a permanent virtual output would read.
// SPDX-License-Identifier: GPL-2.0-or-later
#include "qgis_plugin/layers/kept_sources.h"

#include <cpl_string.h>
#include <cpl_vsi.h>

#include <QFileInfo>
#include <QRegularExpression>
#include <algorithm>
#include <array>
#include <utility>

#include "core/system/error.h"
#include "gdal_plugin/support/source_names.h"
#include "gdal_plugin/support/xml.h"
#include "qgis_plugin/layers/names.h"

namespace gpufilter::qgis {
namespace {

/// Whether the file is in some output's .sources folder. It counts as temporary, since it is
/// deleted when that output is written again.
bool is_kept_copy(const QString& path) {
  static const QRegularExpression pattern(R"(\.sources/run-\d+/\d+/[^/]+$)");
  return path.contains(pattern);
}

/// GDAL ignores relativeToVRT for these kinds of name.
bool needs_absolute_path(const QString& name) {
  return name.contains("vrt://", Qt::CaseInsensitive) || name.contains("DERIVED_SUBDATASET:");
}

/// The name, with its other rasters' paths relative where those are copies too.
QString with_copies_relative(const QString& name) {
  auto names = plugin::SourceNames::parse(name.toStdString());
  const QDir folder = QFileInfo(path_in(name)).dir();
  for (std::string& other : names.others) {
    const QString text = QString::fromStdString(other);
    if (!is_kept_copy(path_in(text))) continue;
    other = with_path(text, folder.relativeFilePath(path_in(text))).toStdString();
  }
  return QString::fromStdString(names.text());
}

}  // namespace

KeptSources::KeptSources(const QString& output, QStringList temporary_folders, Progress progress)
    : output_(QFileInfo(output).absoluteFilePath()),
      root_(output_ + ".sources"),
      temporary_folders_(std::move(temporary_folders)),
      progress_(std::move(progress)) {}

KeptSources::~KeptSources() {
  if (!committed_ && !folder_.isEmpty()) QDir(folder_).removeRecursively();
  QDir().rmdir(root_.path());  // only if it is empty
}

bool KeptSources::is_temporary(const QString& path) const {
  return path.startsWith("/vsimem/") ||
         std::ranges::any_of(temporary_folders_, [&](const QString& folder) {
           return path.startsWith(QDir::cleanPath(folder) + '/') ||
                  path.startsWith(QDir(folder).canonicalPath() + '/');
         });
}

QString KeptSources::keep(const QString& name) {
  auto names = plugin::SourceNames::parse(name.toStdString());
  if (names.others.empty()) return keep_one(name);
  names.others = names.placed();
  for (std::string& other : names.others) {
    QString text = QString::fromStdString(other);
    if (const QFileInfo file(path_in(text)); file.exists()) {
      text = with_path(text, QDir::cleanPath(file.filePath()));
    }
    other = keep(text).toStdString();
  }
  names.first = keep(QString::fromStdString(names.first)).toStdString();
  return QString::fromStdString(names.text());
}

QString KeptSources::keep_one(const QString& name) {
  const QString path = path_in(name);
  if (is_temporary(output_) || !(is_temporary(path) || is_kept_copy(path))) return name;
  if (!copies_.contains(path)) {
    const QString copy = new_path_for(is_command(path) ? path + ".tif" : path);
    copies_.insert(path, copy);
    if (is_vrt(path)) {
      copy_vrt(path, copy);
    } else if (is_command(path)) {
      copy_cells(path, copy);
    } else {
      copy_files(name, copy);
    }
  }
  return with_path(name, copies_.value(path));
}

/// Each dataset has its own folder, since a model calls most of its files OUTPUT.tif.
QString KeptSources::new_path_for(const QString& path) {
  for (int run = 1; folder_.isEmpty(); ++run) {
    const QString name = "run-" + QString::number(run);
    if (!root_.exists(name)) folder_ = root_.filePath(name);
  }
  const QString folder = folder_ + '/' + QString::number(copies_.size() + 1);
  if (!QDir().mkpath(folder)) throw Error("can't make the folder " + folder.toStdString());
  return folder + '/' + QFileInfo(path).fileName();
}

/// Copies the VRT's text, and only those of its sources that are temporary too.
void KeptSources::copy_vrt(const QString& path, const QString& copy) {
  const CPLXMLTreeCloser tree = plugin::tree_of_vrt(open_raster(path.toStdString()).get());
  for (plugin::SourceElement& source : plugin::source_elements(tree.get())) {
    const QString name = resolved_name(source, path);
    const QString kept = keep(name);
    const QString near = with_path(with_copies_relative(kept),
                                   QFileInfo(copy).dir().relativeFilePath(path_in(kept)));
    const bool relative = path_in(kept) != path_in(name) && !needs_absolute_path(kept);
    source.set((relative ? near : kept).toStdString(), relative);
  }
  save_text(plugin::serialized(tree.get()), copy);
}

/// Stores a .gdalg.json file's result, since any word of its command may name a temporary file.
void KeptSources::copy_cells(const QString& path, const QString& copy) {
  const Dataset source = open_raster(path.toStdString());
  const GdalMessages messages;
  constexpr std::array<const char*, 3> kOptions{"TILED=YES", "BIGTIFF=IF_SAFER", nullptr};
  GDALDatasetH written =
      GDALCreateCopy(GDALGetDriverByName("GTiff"), qUtf8Printable(copy), source.get(), FALSE,
                     kOptions.data(), report_progress, &progress_);
  if (written == nullptr || GDALClose(written) != CE_None) {
    messages.fail(("can't copy " + path + " to " + copy).toStdString());
  }
}

void KeptSources::copy_files(const QString& name, const QString& copy) {
  const std::string text = name.toStdString();
  const CPLStringList listed(GDALGetFileList(open_raster(text.substr(source_offset(text))).get()));
  const QString path = path_in(name);
  QStringList files{path};
  for (const char* file : listed) files.append(QString::fromUtf8(file));
  files.removeDuplicates();

  const GdalMessages messages;
  const QString from = QFileInfo(path).path() + '/';
  for (const QString& file : files) {
    if (!file.startsWith(from)) continue;
    const QString target = QFileInfo(copy).dir().filePath(file.mid(from.size()));
    QDir().mkpath(QFileInfo(target).path());
    if (VSICopyFile(qUtf8Printable(file), qUtf8Printable(target), nullptr,
                    static_cast<vsi_l_offset>(-1), nullptr, report_progress, &progress_) != 0) {
      messages.fail(("can't copy " + file + " to " + target).toStdString());
    }
  }
}

void KeptSources::commit() {
  committed_ = true;
  for (const QFileInfo& run : root_.entryInfoList({"run-*"}, QDir::Dirs | QDir::NoSymLinks)) {
    if (run.filePath() != folder_) QDir(run.filePath()).removeRecursively();
  }
}

}  // namespace gpufilter::qgis
