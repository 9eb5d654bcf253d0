// A spin box that keeps what is typed into it, such as 7x3 or 300m.
// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <QAbstractSpinBox>
#include <QLineEdit>

namespace gpufilter::qgis {

class Stepper final : public QAbstractSpinBox {
 public:
  enum class Steps : uint8_t { odd, cells, metres };

  Stepper();

  [[nodiscard]] QLineEdit& line() const { return *lineEdit(); }

  /// A number that ends in m steps as metres, and one in km by 1.
  void set_steps(Steps steps) { steps_ = steps; }

  void stepBy(int count) override;
  [[nodiscard]] QSize sizeHint() const override;

 protected:
  [[nodiscard]] StepEnabled stepEnabled() const override { return StepUpEnabled | StepDownEnabled; }
  void wheelEvent(QWheelEvent* event) override;

 private:
  Steps steps_ = Steps::cells;
};

/// Trimmed, and with a point for the locale's decimal mark.
[[nodiscard]] QString typed_number(const QLineEdit& line);

}  // namespace gpufilter::qgis
