// The panel's labels. Their text is never taken for HTML.
// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <QLabel>

namespace gpufilter::qgis {

/// Hidden while it has no text.
class Note final : public QLabel {
 public:
  enum class Kind : bool { remark, fault };

  Note(const QString& name, Kind kind) {
    setObjectName(name);
    setTextFormat(Qt::PlainText);
    setWordWrap(true);
    setTextInteractionFlags(Qt::TextSelectableByMouse);
    setMinimumWidth(1);  // or a long path would widen the panel
    if (kind == Kind::fault) {
      setStyleSheet("QLabel { color: #8c1d18; background: #fbe4e1; padding: 4px }");
    }
    hide();
  }

  void say(const QString& text) {
    setText(text);
    setVisible(!text.isEmpty());
  }
};

}  // namespace gpufilter::qgis
