// A spin box that keeps what is typed into it, such as 7x3 or 300m.
// SPDX-License-Identifier: GPL-2.0-or-later
#include "qgis_plugin/toolbox/stepper.h"

#include <QLocale>
#include <QRegularExpression>
#include <QWheelEvent>
#include <algorithm>
#include <cmath>

namespace gpufilter::qgis {
namespace {

/// Among `least`, `least + step` and so on. From between two of them, the first step is shorter.
double stepped(double value, int count, double least, double step) {
  const double place = (value - least) / step;
  return least + step * std::max(0.0, (count > 0 ? std::floor(place) : std::ceil(place)) + count);
}

}  // namespace

Stepper::Stepper() {
  setFocusPolicy(Qt::StrongFocus);
  setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Fixed);
}

void Stepper::stepBy(int count) {
  const QString text = typed_number(line());
  const bool odd = steps_ == Steps::odd;
  QStringList parts = odd ? text.toLower().split('x') : QStringList{text};
  for (QString& part : parts) {
    const auto match = QRegularExpression(R"(^\s*(\d*\.?\d*)\s*(k?m|)\s*$)").match(part.toLower());
    if (!match.hasMatch()) return;
    const QString unit = match.captured(2);
    const bool metres = unit == "m" || (unit.isEmpty() && steps_ == Steps::metres);
    const double step = odd ? 2 : (metres ? 10 : 1);
    part = QString::number(stepped(match.captured(1).toDouble(), count, odd ? 1 : 0, step), 'f', 0);
    part += unit;
  }
  line().setText(parts.join('x'));
}

QSize Stepper::sizeHint() const {
  return {line().sizeHint().width(), QAbstractSpinBox::sizeHint().height()};
}

void Stepper::wheelEvent(QWheelEvent* event) {
  // Scrolling past it must not change it.
  hasFocus() ? QAbstractSpinBox::wheelEvent(event) : event->ignore();
}

QString typed_number(const QLineEdit& line) {
  return line.text().trimmed().replace(QLocale().decimalPoint(), QString('.'));
}

}  // namespace gpufilter::qgis
