// Plain text as a tooltip.
// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <QString>
#include <string>

namespace gpufilter::qgis {

/// As rich text, which also makes Qt wrap it.
inline QString tip(const std::string& text) {
  return "<p>" + QString::fromStdString(text).toHtmlEscaped() + "</p>";
}

}  // namespace gpufilter::qgis
