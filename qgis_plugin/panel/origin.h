// What the panel's filters run on: the picked layer or, if that is one of ours, its own input.
// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <qgsrasterlayer.h>

#include <QPointer>
#include <functional>
#include <memory>
#include <optional>

#include "core/text/dataset_name.h"
#include "qgis_plugin/layers/gdal_calls.h"
#include "qgis_plugin/layers/layer_source.h"
#include "qgis_plugin/style/result_style.h"

namespace gpufilter::qgis {

class Origin {
 public:
  /// The work of finding it, which opens files and may run on any thread. Both throw Error.
  [[nodiscard]] static std::function<Origin(const Progress&)> search(QgsRasterLayer& picked);

  /// Those of the picked layer; none unless it is virtual.
  [[nodiscard]] Chain filters() const { return behind_ ? behind_->chain : Chain(); }

  /// It shows the input, and need not be in the project. Null if it or the picked layer has
  /// been removed.
  [[nodiscard]] QgsRasterLayer* input_layer() const;

  /// As the layers are now. These throw Error.
  [[nodiscard]] LayerSource input() const;
  [[nodiscard]] InputStyle style() const;

 private:
  [[nodiscard]] const QgsRasterLayer& picked() const;

  QPointer<QgsRasterLayer> picked_;
  std::optional<DatasetName> behind_;
  QPointer<QgsRasterLayer> listed_;           ///< the project's layer of the input
  std::shared_ptr<QgsRasterLayer> unlisted_;  ///< the input, if the project had no layer of it
};

}  // namespace gpufilter::qgis
