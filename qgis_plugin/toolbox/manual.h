// The pages of the manual that the library carries, as HTML.
// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <QString>
#include <vector>

#include "core/filters/catalogue.h"

namespace gpufilter::qgis {

struct ManualPage {
  QString name;  ///< its file's, without the extension
  QString markdown;

  [[nodiscard]] QString title() const;

  /// Whether its introduction names that filter.
  [[nodiscard]] bool introduces(const FilterInfo& filter) const;

  /// The Markdown of the section that says most about that filter.
  [[nodiscard]] QString section_on(const FilterInfo& filter) const;

  /// The Markdown of the first section that has that word as code; else empty.
  [[nodiscard]] QString section_with(const QString& code) const;
};

[[nodiscard]] std::vector<ManualPage> manual_pages();

/// For the body of a page. A link to one of those pages becomes NAME.html; other links become
/// text, and pictures are left out.
[[nodiscard]] QString manual_html(QString markdown);

}  // namespace gpufilter::qgis
