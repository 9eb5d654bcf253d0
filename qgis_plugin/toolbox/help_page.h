// The page that an algorithm's Help button opens.
// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <QString>

#include "core/filters/catalogue.h"

class QgsProcessingAlgorithm;

namespace gpufilter::qgis {

/// Writes the page into Processing's temporary folder, which QGIS removes as it quits. Empty if
/// that fails, and in qgis_process, whose files are gone before anyone could open them.
[[nodiscard]] QString help_url(const QgsProcessingAlgorithm& algorithm,
                               const FilterInfo* filter = nullptr);

}  // namespace gpufilter::qgis
