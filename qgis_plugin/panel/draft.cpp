// The drafts' files, and the notes on their layers.
// SPDX-License-Identifier: GPL-2.0-or-later
#include "qgis_plugin/panel/draft.h"

#include <qgsmessagelog.h>
#include <qgsproject.h>
#include <qgsrasterlayer.h>

#include <QDir>
#include <QDomDocument>
#include <QFileInfo>
#include <algorithm>

#include "core/system/error.h"
#include "gdal_plugin/support/source_names.h"
#include "qgis_plugin/layers/inlining.h"
#include "qgis_plugin/layers/names.h"
#include "qgis_plugin/layers/overrides.h"
#include "qgis_plugin/layers/reopening.h"

namespace gpufilter::qgis {
namespace {

// Saved projects hold these names. QGIS puts some random letters before a file's.
constexpr const char* kNotes = "_gpufilter/draft";
constexpr const char* kSavedIn = "gpufilter-drafts-saved-in";
constexpr const char* kDraftFile = "gpufilter-draft.vrt";
constexpr const char* kInputFile = "gpufilter-input.vrt";

QString attach(const char* name) {
  const QString path = QgsProject::instance()->createAttachedFile(name);
  if (!QFileInfo::exists(path)) throw Error("can't make a file in QGIS's temporary folder");
  return path;
}

QStringList drafts_on_map() {
  QStringList paths;
  for (const QgsRasterLayer* layer : QgsProject::instance()->layers<QgsRasterLayer*>()) {
    if (is_draft(*layer)) paths.append(layer->source());
  }
  return paths;
}

void detach(const char* name, const QStringList& spared) {
  for (const QString& path : QgsProject::instance()->attachedFiles()) {
    if (path.endsWith(name) && !spared.contains(path)) {
      QgsProject::instance()->removeAttachedFile(path);
    }
  }
}

/// Points the VRT at the files that have moved with the project, as QGIS does for its layers.
void follow_move(const QString& vrt, const QDir& from, const QDir& to) {
  const auto moved = [&](const std::string& text) {
    const QString name = QString::fromStdString(text);
    const QString old = path_in(name);
    const QString path = QDir::cleanPath(to.filePath(from.relativeFilePath(old)));
    const bool has_moved = QFileInfo(old).isAbsolute() && QFileInfo::exists(path);
    return has_moved ? with_path(name, path).toStdString() : text;
  };
  const CPLXMLTreeCloser tree(CPLParseXMLFile(qUtf8Printable(vrt)));
  if (!tree) return;  // it was being written as the project was saved
  for (plugin::SourceElement& source : plugin::source_elements(tree.get())) {
    auto names = plugin::SourceNames::parse(source.name());
    std::ranges::transform(names.others, names.others.begin(), moved);
    names.first = moved(names.first);
    source.set(names.text(), source.is_relative());
  }
  save_text(plugin::serialized(tree.get()), vrt);
}

/// The name by which to read the layer: its own, or else `vrt` if that is given.
std::string read_through(const LayerSource& layer, const QString& vrt) {
  const LayerSource source = detached(layer);
  if (vrt.isEmpty()) return source.name.toStdString();
  write_overrides(source, vrt);
  return vrt.toStdString();
}

}  // namespace

bool is_draft(const QgsRasterLayer& layer) { return layer.source().endsWith(kDraftFile); }

QgsRasterLayer* draft_made_from(QgsRasterLayer& picked) {
  if (is_draft(picked)) return &picked;
  for (QgsRasterLayer* layer : QgsProject::instance()->layers<QgsRasterLayer*>()) {
    if (DraftNotes::of(*layer).picked == picked.id()) return layer;
  }
  return nullptr;
}

DraftNotes DraftNotes::of(const QgsRasterLayer& layer) {
  if (!is_draft(layer)) return {};
  const QVariantMap stored = layer.customProperty(kNotes).toMap();
  DraftNotes notes{stored["picked"].toString(), stored["second"].toString()};
  try {
    for (const QVariant& step : stored["steps"].toList()) {
      notes.steps.push_back(Step::from_variant(step));
    }
  } catch (const Error&) {
    return {};
  }
  return notes;
}

void DraftNotes::write_to(QgsRasterLayer& layer) const {
  QVariantList stored;
  for (const Step& step : steps) stored.append(step.variant());
  layer.setCustomProperty(kNotes,
                          QVariantMap{{"picked", picked}, {"second", second}, {"steps", stored}});
}

DraftFiles::DraftFiles() {
  const QgsProject* project = QgsProject::instance();
  connect(project, &QgsProject::cleared, this, [this] { inputs_.clear(); });
  connect(project, &QgsProject::readProject, this, &DraftFiles::open_project);
  connect(project, &QgsProject::writeProject, this, [project](QDomDocument& saved) {
    if (drafts_on_map().isEmpty()) return;
    saved.documentElement()
        .appendChild(saved.createElement(kSavedIn))
        .appendChild(saved.createTextNode(project->absolutePath()));
  });
}

QString DraftFiles::file_for(const LayerSource& input) {
  for (const auto& [known, path] : inputs_) {
    if (known == input) return path;
  }
  return inputs_.emplace_back(input, attach(kInputFile)).second;
}

std::function<WrittenDraft(const Progress&)> DraftFiles::prepare(const AlgorithmRun& job,
                                                                 const InputStyle& style) {
  // The attached files move, so they name one another relatively and all else absolutely. A name
  // has one way for both its inputs.
  const auto names = plugin::SourceNames::parse(job.input.name.toStdString());
  const bool attaches = job.input.has_overrides() || (job.with && job.with->has_overrides());
  const QString input = attaches && names.others.empty() ? file_for(job.input) : QString();
  const QString with = attaches && job.with ? file_for(*job.with) : QString();
  latest_ = attach(kDraftFile);

  return [job, style, names, input, with, path = latest_](const Progress& going_on) {
    GdalMessages messages;
    if (job.chain.empty()) {
      LayerSource first = job.input;
      first.name = QString::fromStdString(names.first);
      write_overrides(first, path);
    } else {
      const DatasetName name = completed(chained(job.chain, read_through(job.input, input)),
                                         job.with ? read_through(*job.with, with) : "", going_on);
      try_filter(name, messages, going_on);
      const bool is_attached =
          path_in(QString::fromStdString(name.text())).startsWith(job.input.attachments + '/');
      write_filtered(name, path, {}, messages, going_on,
                     is_attached ? Paths::relative : Paths::absolute);
    }
    return WrittenDraft{path, ResultStyle::find(style, job.chain, path, going_on),
                        messages.warnings};
  };
}

void DraftFiles::remove_unused(bool due) const {
  detach(kDraftFile, drafts_on_map() << (due ? latest_ : QString()));
}

void DraftFiles::open_project(const QDomDocument& saved) {
  const QgsProject& project = *QgsProject::instance();
  remove_unused(/*due=*/false);
  // Not earlier, as an algorithm's temporary output may read a draft's input.
  if (drafts_on_map().isEmpty()) return detach(kInputFile, {});

  const QString old_folder = saved.documentElement().firstChildElement(kSavedIn).text();
  if (old_folder.isEmpty() || old_folder == project.absolutePath()) return;
  for (const QString& path : project.attachedFiles()) {
    if (!path.endsWith(kDraftFile) && !path.endsWith(kInputFile)) continue;
    try {
      follow_move(path, old_folder, project.absolutePath());
    } catch (const Error& error) {
      QgsMessageLog::logMessage(error.what(), "GPU filters");
    }
  }
  for (QgsRasterLayer* layer : project.layers<QgsRasterLayer*>()) {
    if (is_draft(*layer)) reopen_layer(*layer, layer->source());
  }
}

}  // namespace gpufilter::qgis
