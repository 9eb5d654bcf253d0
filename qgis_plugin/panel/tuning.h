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
    QPointer<QgsRasterLayer> second;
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

  void change(Steps steps, QgsRasterLayer* second);

  /// Removes the draft, and goes back to the picked layer's own filters.
  void discard();

  /// The name that a layer of the result should have.
  [[nodiscard]] QString result_name() const;

  /// In the format that the extension names, once the map has caught up with the steps.
  void save(const QString& path);

 private:
  [[nodiscard]] QString identity() const;
  void load(QgsRasterLayer* layer);
  [[nodiscard]] AlgorithmRun job() const;
  void show(const WrittenDraft& written, const Chain& chain);
  void show_edited_layer(bool shown) const;
  void fail(const QString& fault);
  void settle();
  void remove_draft();
  void adopt(QgsRasterLayer& saved, bool is_virtual);

  QgsMapCanvas& canvas_;
  std::function<void(News)> tell_;
  std::function<void(const QString&, const Saved&)> tell_saved_;
  State state_;
  DraftFiles files_;
  QString identity_;
  int changes_ = 0;
  bool stopped_draw_ = false;
  QString due_path_;
  QString our_renderer_;  ///< the draft's, as XML, before the user had a say
  QStringList styled_for_;
  LatestWork work_;
};

}  // namespace gpufilter::qgis
