// The file inside a dataset name, and its kind.
// SPDX-License-Identifier: GPL-2.0-or-later
#include "qgis_plugin/names.h"

#include <QFileInfo>
#include <array>

#include "qgis_plugin/gdal_calls.h"

namespace gpufilter::qgis {

QString path_in(const QString& name) {
  // Our driver finds the file in more kinds of name than GDAL does.
  const DatasetName ours{.pass_through = true, .source = name.toStdString()};
  const std::unique_ptr<GDALSubdatasetInfo, decltype(&GDALDestroySubdatasetInfo)> info(
      GDALGetSubdatasetInfo(ours.text().c_str()), GDALDestroySubdatasetInfo);
  if (!info) return name;
  const std::unique_ptr<char, decltype(&VSIFree)> path(
      GDALSubdatasetInfoGetPathComponent(info.get()), VSIFree);
  return QString::fromUtf8(path.get());
}

QString with_path(const QString& name, const QString& path) {
  const std::string text = name.toStdString();
  const QString links = QString::fromStdString(text.substr(0, source_offset(text)));
  const QString old = path_in(name);
  const int start = name.indexOf(old, links.size());
  return start < 0 ? name : QString(name).replace(start, old.size(), path);
}

bool is_vrt(const QString& path) {
  constexpr std::array<const char*, 2> kDrivers{"VRT", nullptr};
  return QFileInfo(path).isFile() && GDALIdentifyDriverEx(qUtf8Printable(path), GDAL_OF_RASTER,
                                                          kDrivers.data(), nullptr) != nullptr;
}

bool is_command(const QString& path) { return path.endsWith(".gdalg.json", Qt::CaseInsensitive); }

}  // namespace gpufilter::qgis
