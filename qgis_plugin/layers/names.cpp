// The file inside a dataset name, and its kind.
// SPDX-License-Identifier: GPL-2.0-or-later
#include "qgis_plugin/layers/names.h"

#include <QDir>
#include <QFileInfo>
#include <array>

#include "gdal_plugin/support/source_names.h"
#include "qgis_plugin/layers/gdal_calls.h"

namespace gpufilter::qgis {

QString path_in(const QString& name) {
  const std::string path = plugin::file_in(name.toStdString());
  return path.empty() ? name : QString::fromStdString(path);
}

QString with_path(const QString& name, const QString& path) {
  const std::string text = name.toStdString();
  const QString links =
      QString::fromStdString(text.substr(0, plugin::SourceNames::offset_in(text)));
  const QString old = path_in(name);
  const int start = name.indexOf(old, links.size());
  return start < 0 ? name : QString(name).replace(start, old.size(), path);
}

QString resolved_name(const plugin::SourceElement& source, const QString& vrt_path) {
  QString name = QString::fromStdString(source.name());
  if (!source.is_relative()) return name;
  // GDAL starts from where the VRT really is, if it was opened through a link.
  const QDir folder = QFileInfo(QFileInfo(vrt_path).canonicalFilePath()).dir();
  return with_path(name, QDir::cleanPath(folder.filePath(path_in(name))));
}

bool is_vrt(const QString& path) {
  constexpr std::array<const char*, 2> kDrivers{"VRT", nullptr};
  return QFileInfo(path).isFile() && GDALIdentifyDriverEx(qUtf8Printable(path), GDAL_OF_RASTER,
                                                          kDrivers.data(), nullptr) != nullptr;
}

bool is_command(const QString& path) { return path.endsWith(".gdalg.json", Qt::CaseInsensitive); }

}  // namespace gpufilter::qgis
