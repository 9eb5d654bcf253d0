// Follows a dataset through VRTs and .gdalg.json files to all that it reads.
// SPDX-License-Identifier: GPL-2.0-or-later
#include "qgis_plugin/layers/sources_read.h"

#include <cpl_json.h>

#include <QDir>
#include <QFileInfo>
#include <QSet>
#include <QStringList>
#include <algorithm>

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
  const GdalMessages unheard;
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

QStringList names_read_by(const QString& name) {
  const GdalMessages unheard;
  QStringList names{name};
  QSet<QString> seen;
  for (int i = 0; i < names.size(); ++i) {
    const QString path = path_in(names[i]);
    if (const auto parts = plugin::SourceNames::parse(names[i].toStdString());
        !parts.others.empty()) {
      for (const std::string& other : parts.placed()) names.append(QString::fromStdString(other));
      names.append(QString::fromStdString(parts.first));
    }
    const QFileInfo file(path);
    const QString identity = file.exists() ? file.canonicalFilePath() : QDir::cleanPath(path);
    if (seen.contains(identity)) continue;
    seen.insert(identity);
    if (is_command(path)) {
      for (const QString& word : words_of_command(path)) {
        for (const QString& meant : {word, seen_from(path, word.toStdString())}) {
          // Most words name no dataset.
          const QString input = path_in(meant);
          if (QFileInfo::exists(input) || input.startsWith("/vsi")) names.append(meant);
        }
      }
    } else if (path.endsWith(".vrt", Qt::CaseInsensitive) || is_vrt(path)) {
      names += names_in_vrt(path);
    }
  }
  return names;
}

}  // namespace

bool needs_plugin(const QString& name) {
  return std::ranges::any_of(names_read_by(name), [](const QString& one) {
    if (one.contains("GPUFILTER:", Qt::CaseInsensitive)) return true;
    const QString path = path_in(one);
    return is_command(path) && words_of_command(path).mid(0, 3).contains("gpufilter");
  });
}

bool reads_file(const QString& name, const QString& file) {
  return std::ranges::any_of(names_read_by(name), [&](const QString& one) {
    return QFileInfo(path_in(one)) == QFileInfo(file);
  });
}

QString missing_file(const QString& name) {
  for (const QString& one : names_read_by(name)) {
    QString path = path_in(one);
    const bool is_local = QDir::isAbsolutePath(path) && !path.startsWith("/vsi");
    if (is_local && !QFileInfo::exists(path)) return path;
  }
  return {};
}

}  // namespace gpufilter::qgis
