// A layer as GDAL must read it to see what QGIS shows.
// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <QString>
#include <QStringList>
#include <vector>

class QgsRasterLayer;

namespace gpufilter::qgis {

/// An end may be infinite.
struct ValueRange {
  double low = 0;
  double high = 0;
  bool holds_low = true;
  bool holds_high = true;

  bool operator==(const ValueRange&) const = default;
};

/// The Transparency page of a layer's properties, for one band.
struct BandNodata {
  bool drops_own = false;         ///< the file's nodata value is switched off
  std::vector<ValueRange> added;  ///< in unscaled values

  bool operator==(const BandNodata&) const = default;
};

struct LayerSource {
  QString name;  ///< GDAL's, with an absolute path
  QStringList open_options;
  QString crs;                    ///< as WKT, if the layer overrides the file's
  std::vector<BandNodata> bands;  ///< empty if all are as in the file
  QString attachments;  ///< the folder of its project's attached files, which are temporary

  /// On the layer's thread. Throws Error for a layer that GDAL doesn't read.
  [[nodiscard]] static LayerSource of(const QgsRasterLayer& layer);

  [[nodiscard]] bool has_overrides() const {
    return !open_options.isEmpty() || !crs.isEmpty() || !bands.empty();
  }

  bool operator==(const LayerSource&) const = default;
};

}  // namespace gpufilter::qgis
