// Replaces an input VRT of ours by its filters and source, so that the output need not read it.
// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <QString>
#include <span>

#include "core/text/dataset_name.h"

namespace gpufilter::qgis {

/// `chain` run on `source`. If that is a VRT as we write them, and has not been edited, its own
/// filters and source take its place. Only `chain` decides on preview overviews.
[[nodiscard]] DatasetName inlined(std::span<const Stack> chain, const QString& source);

}  // namespace gpufilter::qgis
