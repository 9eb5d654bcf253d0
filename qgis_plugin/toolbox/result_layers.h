// The layers that show an algorithm's output: those on the map, and the one that QGIS will load.
// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <QString>
#include <optional>

#include "qgis_plugin/style/result_style.h"

class QgsProcessingContext;
class QgsProcessingFeedback;

namespace gpufilter::qgis {

/// What an output's style follows from.
struct Lineage {
  InputStyle input;
  Chain chain;
};

/// Its functions are the three steps of an algorithm's run.
class ResultLayers {
 public:
  /// On the main thread, before `output` is written. If `input` is an earlier step's output that is
  /// not on the map, the style comes from that step's own input.
  void prepare(const QgsRasterLayer& input, const Chain& chain, const QString& output,
               QgsProcessingContext& context);

  /// On any thread, once it is written. It reads no cell unless a layer will show them.
  void find_style(const QString& output, const QgsProcessingContext& context,
                  QgsProcessingFeedback& feedback);

  /// On the main thread. It does nothing if no output was written.
  void show(bool named_by_user, QgsProcessingContext& context) const;

 private:
  Lineage lineage_;
  bool on_map_ = false;
  QString output_;
  std::optional<ResultStyle> style_;
};

}  // namespace gpufilter::qgis
