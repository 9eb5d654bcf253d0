// A layer as GDAL must read it to see what QGIS shows.
// SPDX-License-Identifier: GPL-2.0-or-later
#include "qgis_plugin/layers/layer_source.h"

#include <qgsproject.h>
#include <qgsproviderregistry.h>
#include <qgsrasterdataprovider.h>
#include <qgsrasterlayer.h>

#include <QFileInfo>
#include <cmath>
#include <limits>

#include "core/system/error.h"
#include "qgis_plugin/compatibility.h"
#include "qgis_plugin/layers/names.h"

namespace gpufilter::qgis {
namespace {

/// QGIS marks an end that has no limit with NaN.
ValueRange range_of(const QgsRasterRange& range) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const bool both = range.bounds() == QgsRasterRange::IncludeMinAndMax;
  return {.low = std::isnan(range.min()) ? -kInfinity : range.min(),
          .high = std::isnan(range.max()) ? kInfinity : range.max(),
          .holds_low = both || range.bounds() == QgsRasterRange::IncludeMin,
          .holds_high = both || range.bounds() == QgsRasterRange::IncludeMax};
}

std::vector<BandNodata> nodata_of(const QgsRasterDataProvider& provider) {
  std::vector<BandNodata> bands;
  bool changed = false;
  for (int number = 1; number <= provider.bandCount(); ++number) {
    BandNodata& band = bands.emplace_back();
    band.drops_own =
        provider.sourceHasNoDataValue(number) && !provider.useSourceNoDataValue(number);
    for (const QgsRasterRange& range : provider.userNoDataValues(number)) {
      band.added.push_back(range_of(range));
    }
    changed = changed || band.drops_own || !band.added.empty();
  }
  if (!changed) bands.clear();
  return bands;
}

}  // namespace

LayerSource LayerSource::of(const QgsRasterLayer& layer) {
  const QgsRasterDataProvider* provider = layer.dataProvider();
  if (layer.providerType() != "gdal") {
    throw Error(QString("the layer '%1' comes from QGIS's %2 provider, which GDAL can't read; save "
                        "it to a file first, with Export > Save As")
                    .arg(layer.name(), layer.providerType())
                    .toStdString());
  }
  if (!layer.isValid() || provider == nullptr) {
    throw Error("the layer '" + layer.name().toStdString() + "' has lost its data source");
  }

  LayerSource source;
  QVariantMap parts = QgsProviderRegistry::instance()->decodeUri("gdal", layer.source());
  source.open_options = parts.take("openOptions").toStringList();
  // Secrets must not get into a VRT. QGIS has already given GDAL the credential options.
  parts.remove("credentialOptions");
  parts.remove("authcfg");
  source.name = QgsProviderRegistry::instance()->encodeUri("gdal", parts);
  if (const QFileInfo file(path_in(source.name)); file.exists()) {
    source.name = with_path(source.name, file.absoluteFilePath());
  }
  if (layer.crs().isValid() && layer.crs() != provider->crs()) {
    source.crs = layer.crs().toWkt(kWktForGdal);
  }
  source.bands = nodata_of(*provider);
  if (const QgsProject* project = layer.project()) {
    source.attachments = QFileInfo(project->resolveAttachmentIdentifier("attachment:///a")).path();
  }
  return source;
}

}  // namespace gpufilter::qgis
