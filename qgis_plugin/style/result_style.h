// How a result's layer looks, and what it is called.
// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <QString>
#include <functional>

#include "core/text/stack.h"
#include "qgis_plugin/layers/gdal_calls.h"
#include "qgis_plugin/style/input_style.h"

namespace gpufilter::qgis {

/// The layer's custom properties, which its Properties > Information shows.
inline constexpr const char* kFilterProperty = "gpufilter/filter";
inline constexpr const char* kInputProperty = "gpufilter/input";

/// The fingerprint of a renderer that we stretched over the result's values. Information hides keys
/// that start so.
inline constexpr const char* kStretchProperty = "_gpufilter/stretch";

/// Renames a layer, unless the user has done so since the last call. A first call only notes it.
void name_layer(QgsRasterLayer& layer, const QString& name);

class ResultStyle {
 public:
  /// On any thread. `result` is a file that holds `chain` run on the input. Its cells are read only
  /// if the look depends on them. Throws Error, also when `progress` says to stop.
  [[nodiscard]] static ResultStyle find(const InputStyle& input, const Chain& chain,
                                        const QString& result, const Progress& progress);

  /// Only the name and the filter text, which take no file.
  [[nodiscard]] static ResultStyle without_look(const InputStyle& input, const Chain& chain);

  /// For the layer, such as "dem: median 7".
  [[nodiscard]] QString name() const { return name_; }

  /// On the layer's thread. Sets the renderer and records the filter text. It reads no cell, and
  /// leaves QGIS no statistics to compute. A layer that had a result's style keeps its opacity.
  void apply(QgsRasterLayer& layer) const;

  /// For a layer that has shown the same quantity with other settings. Its style stays, except for
  /// a stretch of ours that the user hasn't touched.
  void follow(QgsRasterLayer& layer) const;

  [[nodiscard]] bool has_look() const { return look_ != nullptr; }

  /// Only records the filter text.
  void describe(QgsRasterLayer& layer) const;

 private:
  QString name_;
  QString input_name_;
  QString filter_text_;
  std::function<void(QgsRasterLayer&)> look_;
  bool stretches_ = false;  ///< whether the look depends on the values
};

}  // namespace gpufilter::qgis
