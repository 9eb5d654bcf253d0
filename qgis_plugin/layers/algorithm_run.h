// One run of an algorithm: a chain, from a layer to a file.
// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <QString>
#include <QStringList>
#include <optional>
#include <vector>

#include "core/text/stack.h"
#include "qgis_plugin/layers/layer_source.h"

class QgsProcessingContext;
class QgsProcessingFeedback;

namespace gpufilter::qgis {

/// It holds nothing of the layer's, so it can run on any thread. Both functions throw Error.
struct AlgorithmRun {
  LayerSource input;
  std::optional<LayerSource> with;  ///< for the filters that await a second raster
  Chain chain;
  QString output;
  QStringList creation_options;

  /// Finds what can be found without computing a cell.
  void check(const QgsProcessingContext& context) const;

  void run(const QgsProcessingContext& context, QgsProcessingFeedback& feedback) const;
};

}  // namespace gpufilter::qgis
