// The panel without its widgets: from the picked layer and the filters to the map.
// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <QObject>
#include <QPointer>
#include <functional>
#include <optional>

#include "qgis_plugin/panel/draft.h"
#include "qgis_plugin/panel/latest_work.h"
#include "qgis_plugin/panel/origin.h"

class QgsMapCanvas;

namespace gpufilter::qgis {

struct Saved;

class Tuning final : public QObject {
 public:
  struct State {
    QPointer<QgsRasterLayer> picked;
    std::optional<Origin> origin;  ///< empty until it is found
    QString second;                ///< a layer's id
    Steps steps;
    QPointer<QgsRasterLayer> draft;
    QPointer<QgsRasterLayer> result;  ///< the draft, or the layer of a file with the same filters
    QString text;                     ///< of the result's filters
    QString fault;                    ///< why the result doesn't follow the steps
    QStringList warnings;
  };

  enum class News : uint8_t {
    status,
    inputs,    ///< the layers or the steps are no longer those that the user set
    selection  ///< the picked layer is to be selected, before QGIS selects one for a lost draft
  };

  Tuning(QgsMapCanvas& canvas, std::function<void(News)> tell,
         std::function<void(const QString& path, const Saved&)> tell_saved);

  [[nodiscard]] const State& state() const { return state_; }
  [[nodiscard]] bool busy() const { return work_.busy(); }

  [[nodiscard]] bool edits_virtual_layer() const;

  /// A draft stands for the layer that it was made from. The project is not changed.
  void pick(QgsRasterLayer* layer);

  void change(Steps steps, const QString& second);

  /// Removes the draft, and goes back to the picked layer's own filters.
  void discard();

  /// The name that a layer of the result should have.
  [[nodiscard]] QString result_name() const;

  /// In the format that the extension names, even if the map has yet to catch up with the steps.
  void save(const QString& path);

 private:
  [[nodiscard]] QString identity() const;
  void follow_removals();
  void follow_layers();
  void load(QgsRasterLayer* layer);
  void find_origin(const std::function<void()>& then);
  [[nodiscard]] AlgorithmRun job() const;
  void show(const WrittenDraft& written, const AlgorithmRun& run);
  void note_result(QgsRasterLayer& result, const AlgorithmRun& run);
  void show_edited_layer(bool shown) const;
  void fail(const QString& fault);
  void settle();
  void remove_draft(QgsRasterLayer* draft);
  void adopt(QgsRasterLayer& saved, const AlgorithmRun& run);

  QgsMapCanvas& canvas_;
  std::function<void(News)> tell_;
  std::function<void(const QString&, const Saved&)> tell_saved_;
  State state_;
  DraftFiles files_;
  QString identity_;
  int changes_ = 0;
  bool stopped_draw_ = false;
  AlgorithmRun shown_job_;  ///< the result's
  Steps shown_steps_;
  QMap<QString, DraftNotes>
      unfinished_;  ///< changes that reached no draft, by the picked layer's id
  LatestWork work_;
};

}  // namespace gpufilter::qgis
