// The Filter panel's dock.
// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <qgsdockwidget.h>

#include <memory>

#include "qgis_plugin/panel/swipe.h"
#include "qgis_plugin/panel/tuning.h"

class QCheckBox;
class QLabel;
class QLineEdit;
class QPushButton;
class QgisInterface;
class QgsMapLayerComboBox;

namespace gpufilter::qgis {

class Note;
class StepList;

class Panel final : public QgsDockWidget {
 public:
  explicit Panel(QgisInterface& desktop);

  /// Picks the layer that is selected in the Layers panel, if that is a raster.
  void follow_selection();

 private:
  void lay_out();
  void listen();
  void change();
  void show_status();
  void show_device();
  void update_swipe();
  void ask_for_file(const QString& title, const QString& suffix, const QString& kinds);
  void report(const QString& path, const Saved& saved);

  QgisInterface& desktop_;
  QgsMapLayerComboBox* layer_;
  Note* input_;
  QLabel* second_label_;
  QgsMapLayerComboBox* second_;
  StepList* steps_;
  Note* warnings_;
  QCheckBox* compare_;
  QLineEdit* text_;
  Note* device_;
  QPushButton* discard_;
  QPushButton* keep_;
  QPushButton* store_;
  Tuning tuning_;
  std::unique_ptr<Swipe> swipe_;
};

}  // namespace gpufilter::qgis
