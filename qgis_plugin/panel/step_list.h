// The list in which filters are added, ordered and switched off, with the form of the current one.
// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <QWidget>
#include <functional>

#include "qgis_plugin/panel/steps.h"

class QListWidget;
class QListWidgetItem;
class QMenu;
class QScrollArea;

namespace gpufilter::qgis {

class Note;
class StepForm;

class StepList final : public QWidget {
 public:
  /// `changed` is called for the user's changes only.
  explicit StepList(std::function<void()> changed);

  [[nodiscard]] Steps steps() const;
  void set_steps(const Steps& steps);

  /// Shows it below the list, unless a control shows its own. Empty for none.
  void show_fault(const QString& message);

 private:
  [[nodiscard]] QMenu* menu_of_filters();
  void fill(QListWidgetItem& item, const Step& step);
  void insert(int row, const Step& step);
  void move_current(int by);
  void show_form();

  std::function<void()> changed_;
  QListWidget* list_;
  QString message_;
  Note* fault_;
  QScrollArea* scroll_;
  StepForm* form_ = nullptr;
};

}  // namespace gpufilter::qgis
