// A draft is the layer that follows the panel. Its VRT is one of the project's attached files, so
// the project holds it and nothing else is written.
// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <QObject>
#include <QStringList>
#include <functional>
#include <utility>
#include <vector>

#include "qgis_plugin/layers/algorithm_run.h"
#include "qgis_plugin/panel/steps.h"
#include "qgis_plugin/style/result_style.h"

class QDomDocument;

namespace gpufilter::qgis {

/// What the panel held when it made a draft. The draft's layer keeps it.
struct DraftNotes {
  QString picked;  ///< layers' ids
  QString second;
  Steps steps;

  /// Empty if the layer is no draft, or its notes can't be read.
  [[nodiscard]] static DraftNotes of(const QgsRasterLayer& layer);
  void write_to(QgsRasterLayer& layer) const;
};

[[nodiscard]] bool is_draft(const QgsRasterLayer& layer);

/// The layer itself if it is a draft; null if it has none.
[[nodiscard]] QgsRasterLayer* draft_made_from(QgsRasterLayer& picked);

struct WrittenDraft {
  QString path;
  ResultStyle style;
  QStringList warnings;
};

class DraftFiles final : public QObject {
 public:
  DraftFiles();

  /// The work of writing the job's chain to a new file, which may run on any thread and throws
  /// Error. An empty chain gives the input as it is.
  [[nodiscard]] std::function<WrittenDraft(const Progress&)> prepare(const AlgorithmRun& job,
                                                                     const InputStyle& style);

  /// Removes the drafts' files that no layer shows, except the one last prepared if that is `due`.
  void remove_unused(bool due) const;

 private:
  void open_project(const QDomDocument& saved);
  [[nodiscard]] QString file_for(const LayerSource& input);

  QString latest_;
  std::vector<std::pair<LayerSource, QString>> inputs_;  ///< with the VRT of its overrides
};

}  // namespace gpufilter::qgis
