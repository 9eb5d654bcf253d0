// What an input layer lends to its results.
// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <qgis.h>

#include <QString>
#include <array>
#include <optional>
#include <vector>

class QgsRasterLayer;

namespace gpufilter::qgis {

struct InputBand {
  Qgis::DataType type = Qgis::DataType::UnknownDataType;
  bool alpha = false;
  std::optional<double> nodata;  ///< the file's, unless it is switched off
};

/// It holds nothing of the layer's, so any thread can use it.
struct InputStyle {
  QString name;
  bool named_for_filters = false;  ///< whether that already ends in a list of them
  std::vector<InputBand> bands;
  std::vector<int> shown;                      ///< the bands that the renderer draws, from 1
  std::optional<std::array<int, 3>> channels;  ///< red, green and blue, or -1; for a composite
  QString symbology;                           ///< as XML: the renderer, and what follows it

  /// On the layer's thread. It reads no cell.
  [[nodiscard]] static InputStyle of(const QgsRasterLayer& layer);
};

}  // namespace gpufilter::qgis
