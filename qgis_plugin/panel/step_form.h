// The controls for one of the panel's filters.
// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <QWidget>
#include <functional>

#include "qgis_plugin/panel/steps.h"

class QBoxLayout;
class QgsCollapsibleGroupBoxBasic;

namespace gpufilter::qgis {

class StepForm final : public QWidget {
 public:
  StepForm(Step step, std::function<void(const Step&)> changed);

  /// Whether one of the controls shows a message.
  [[nodiscard]] bool shows_fault() const;

  /// Unfolds the advanced options if the message names one of them.
  void reveal(const QString& message);

 private:
  void set(const OptionInfo& option, const QString& value);
  [[nodiscard]] QWidget* control_for(const OptionInfo& option);
  void add_window(const std::vector<const OptionInfo*>& ways, QBoxLayout& layout);

  Step step_;
  std::function<void(const Step&)> changed_;
  QgsCollapsibleGroupBoxBasic* advanced_;
};

}  // namespace gpufilter::qgis
