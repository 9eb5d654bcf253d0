// Tells which datasets can't be read without our GDAL plugin.
// SPDX-License-Identifier: GPL-2.0-or-later
#include "qgis_plugin/layers/plugin_need.h"

#include <cpl_json.h>

#include <QDir>
#include <QFileInfo>
#include <QSet>
#include <QStringList>

#include "gdal_plugin/support/source_names.h"
#include "qgis_plugin/layers/gdal_calls.h"
#include "qgis_plugin/layers/names.h"

namespace gpufilter::qgis {
namespace {

/// `name`, with a relative path taken from the folder where `file` really is.
QString seen_from(const QString& file, const std::string& name) {
  const QFileInfo local(file);
  const QString folder = local.exists() ? local.canonicalPath() : local.path();
  return QString::fromStdString(plugin::from_folder(folder.toStdString(), name));
}

QStringList names_in_vrt(const QString& path) {
  const CPLXMLTreeCloser tree(CPLParseXMLFile(qUtf8Printable(path)));
  const CPLXMLNode* root = tree ? CPLGetXMLNode(tree.get(), "=VRTDataset") : nullptr;
  if (root == nullptr) return {};
  QStringList names;
  for (const plugin::SourceElement& source : plugin::source_elements(root)) {
    names.append(source.is_relative() ? seen_from(path, source.name())
                                      : QString::fromStdString(source.name()));
  }
  return names;
}

QStringList words_of_command(const QString& path) {
  CPLJSONDocument document;
  if (!document.Load(path.toStdString())) return {};
  const std::string line = document.GetRoot().GetString("command_line");
  QStringList words;
  for (const char* word : CPLStringList(CSLTokenizeString(line.c_str()))) {
    const QString text = QString::fromUtf8(word);
    words.append(text.startsWith("--") ? text.section('=', 1) : text);
  }
  return words;
}

}  // namespace

bool needs_plugin(const QString& name) {
  const GdalMessages unheard;
  QSet<QString> seen;
  for (QStringList pending{name}; !pending.isEmpty();) {
    const QString next = pending.takeLast();
    if (next.contains("GPUFILTER:", Qt::CaseInsensitive)) return true;
    const QString path = path_in(next);
    const QFileInfo file(path);
    const QString identity = file.exists() ? file.canonicalFilePath() : QDir::cleanPath(path);
    if (seen.contains(identity)) continue;
    seen.insert(identity);
    if (is_command(path)) {
      const QStringList words = words_of_command(path);
      if (words.mid(0, 3).contains("gpufilter")) return true;
      for (const QString& word : words) pending << word << seen_from(path, word.toStdString());
    } else if (path.endsWith(".vrt", Qt::CaseInsensitive) || is_vrt(path)) {
      pending += names_in_vrt(path);
    }
  }
  return false;
}

}  // namespace gpufilter::qgis
