// One control for a filter's window: its kind, its value and its shape.
// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <QMap>
#include <QVariantMap>
#include <QWidget>
#include <functional>

#include "core/filters/catalogue.h"

class QComboBox;
class QLabel;
class QLineEdit;
class QgsFileWidget;

namespace gpufilter::qgis {

class Stepper;

/// It offers what the filter declares. Values are by the parameters' names.
class WindowControl final : public QWidget {
 public:
  /// `edited` gets all of the window's values after each change by the user.
  WindowControl(const FilterInfo& filter, std::function<void(const QVariantMap&)> edited);

  void display(const QVariantMap& given);

  /// Puts its fields where that widget is in the order of the Tab key.
  void tab_after(QWidget& place);

 private:
  enum class Kind : uint8_t { size, cells, metres, kernel, file };

  void lay_out();
  void watch_distance(Stepper& field, QComboBox& kinds);
  void change_kind();
  void report();
  /// Shows the fields that the kind and the shape call for, and what is wrong with their values.
  void refresh();

  [[nodiscard]] static Kind kind_in(const QComboBox& kinds);
  [[nodiscard]] bool has_inner() const;
  [[nodiscard]] QVariantMap values() const;
  [[nodiscard]] QString problem() const;

  const FilterInfo& filter_;
  std::function<void(const QVariantMap&)> edited_;
  QComboBox* kinds_;
  Stepper* extent_;
  QComboBox* shapes_;
  QLineEdit* kernel_;
  QWidget* kernel_row_;
  QgsFileWidget* file_;
  QComboBox* inner_kinds_;
  Stepper* inner_;
  QLabel* problem_;

  /// What `extent_` held for each kind. 7 cells must not turn into 7 metres.
  QMap<Kind, QString> extents_;
  Kind shown_ = Kind::size;
  bool displaying_ = false;
};

}  // namespace gpufilter::qgis
