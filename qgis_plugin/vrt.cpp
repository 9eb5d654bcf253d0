// The XML of VRTs.
// SPDX-License-Identifier: GPL-2.0-or-later
#include "qgis_plugin/vrt.h"

#include <QDir>
#include <QFileInfo>
#include <QSaveFile>

#include "core/system/error.h"
#include "qgis_plugin/names.h"

namespace gpufilter::qgis {

Dataset vrt_of(const Dataset& source) {
  const GdalMessages messages;
  Dataset vrt(GDALCreateCopy(GDALGetDriverByName("VRT"), "", source.get(), FALSE, nullptr, nullptr,
                             nullptr));
  if (!vrt) messages.fail("can't describe the input as a VRT");
  return vrt;
}

QDomDocument xml_of(const Dataset& vrt) {
  const CSLConstList text = GDALGetMetadata(vrt.get(), "xml:VRT");
  QDomDocument xml;
  if (text == nullptr || !xml.setContent(QByteArray(text[0]))) {
    throw Error(std::string("can't read the XML of ") + GDALGetDescription(vrt.get()));
  }
  return xml;
}

std::vector<QDomElement> elements(const QDomDocument& xml, const QString& name) {
  const QDomNodeList nodes = xml.elementsByTagName(name);
  std::vector<QDomElement> found(nodes.size());
  for (int i = 0; i < std::ssize(found); ++i) found[i] = nodes.at(i).toElement();
  return found;
}

QString source_name(const QDomElement& element, const QString& vrt_path) {
  QString name = element.text();
  if (element.attribute("relativeToVRT") != "1") return name;
  // GDAL starts from where the VRT really is, if it was opened through a link.
  const QDir folder = QFileInfo(QFileInfo(vrt_path).canonicalFilePath()).dir();
  return with_path(name, QDir::cleanPath(folder.filePath(path_in(name))));
}

void set_source_name(QDomElement element, const QString& name, bool relative) {
  element.setAttribute("relativeToVRT", relative ? 1 : 0);
  element.firstChild().setNodeValue(name);
}

void save(const QDomDocument& xml, const QString& path) {
  QSaveFile file(path);
  if (!file.open(QIODevice::WriteOnly) || file.write(xml.toByteArray()) < 0 || !file.commit()) {
    throw Error(("can't write " + path + ": " + file.errorString()).toStdString());
  }
}

}  // namespace gpufilter::qgis
