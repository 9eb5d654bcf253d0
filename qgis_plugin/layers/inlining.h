// Replaces an input VRT of ours by its filters and source, so that the output need not read it.
// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <QString>
#include <optional>
#include <span>

#include "core/text/dataset_name.h"
#include "qgis_plugin/layers/layer_source.h"

namespace gpufilter::qgis {

/// The filtered dataset that the file shows unchanged, if it is a VRT as we write them.
[[nodiscard]] std::optional<DatasetName> filtered_behind(const QString& path);

/// A virtual layer among a project's attached files, such as the panel's draft, by the name of what
/// it shows: the file is gone at the next change. Any other layer is returned as it is.
[[nodiscard]] LayerSource detached(LayerSource layer);

/// `chain` run on `source`. If that is a VRT as we write them, and has not been edited, its own
/// filters and source take its place. Only `chain` decides on preview overviews.
[[nodiscard]] DatasetName inlined(std::span<const Stack> chain, const QString& source);

}  // namespace gpufilter::qgis
