// Gives a layer another file, or the same one afresh, without losing what the user has set.
// SPDX-License-Identifier: GPL-2.0-or-later
#include "qgis_plugin/layers/reopening.h"

#include <qgsmapcanvas.h>
#include <qgsproviderregistry.h>
#include <qgsrasterdataprovider.h>
#include <qgsrasterlayer.h>
#include <qgssinglebandgrayrenderer.h>

#include <QApplication>
#include <QFileInfo>
#include <QThread>
#include <QTimer>
#include <algorithm>
#include <optional>
#include <vector>

#include "qgis_plugin/layers/sources_read.h"

namespace gpufilter::qgis {
namespace {

/// A draw that is under way leaves the old picture in its map's cache as it ends, and the next draw
/// would take that. So this ends it now, and clears the cache again just before the next starts.
void drop_old_draws(QgsRasterLayer& layer) {
  if (layer.project() == nullptr || QThread::currentThread() != qApp->thread()) return;
  for (QWidget* widget : QApplication::allWidgets()) {
    auto* map = qobject_cast<QgsMapCanvas*>(widget);
    if (map != nullptr && map->layers().contains(&layer)) map->stopRendering();
  }
  QTimer::singleShot(1, &layer, [&layer] { layer.triggerRepaint(); });
}

}  // namespace

QString dataset_of(const QgsRasterLayer& layer) {
  return QgsProviderRegistry::instance()->decodeUri("gdal", layer.source())["path"].toString();
}

bool shows_file(const QgsRasterLayer& layer, const QString& file) {
  return QFileInfo(dataset_of(layer)) == QFileInfo(file);
}

QVector<QgsRasterLayer*> those_reading(const QString& file, QVector<QgsRasterLayer*> layers) {
  if (!QFileInfo::exists(file)) return {};
  const auto is_other = [&](const QgsRasterLayer* layer) {
    return layer->thread() != QThread::currentThread() || layer->providerType() != "gdal" ||
           !reads_file(dataset_of(*layer), file);
  };
  layers.erase(std::remove_if(layers.begin(), layers.end(), is_other), layers.end());
  return layers;
}

void reopen_layer(QgsRasterLayer& layer, const QString& source) {
  struct Transparency {
    bool drops_own;
    QgsRasterRangeList added;
  };
  std::vector<Transparency> bands;
  std::optional<QgsCoordinateReferenceSystem> assigned;
  QgsCoordinateReferenceSystem own;
  if (const QgsRasterDataProvider* old = layer.dataProvider(); layer.isValid() && old != nullptr) {
    for (int band = 1; band <= old->bandCount(); ++band) {
      bands.push_back({old->sourceHasNoDataValue(band) && !old->useSourceNoDataValue(band),
                       old->userNoDataValues(band)});
    }
    own = old->crs();
    if (layer.crs() != own) assigned = layer.crs();
  }
  const QgsLayerMetadata metadata = layer.metadata();

  drop_old_draws(layer);
  // QGIS keeps the style, and resets the rest.
  layer.setDataSource(QString(source), layer.name(), "gdal", QgsDataProvider::ProviderOptions{});
  layer.setMetadata(metadata);
  if (assigned && (!layer.isValid() || layer.dataProvider()->crs() == own)) layer.setCrs(*assigned);
  if (!layer.isValid()) return;
  QgsRasterDataProvider& provider = *layer.dataProvider();
  for (int band = 1; band <= std::min<int>(provider.bandCount(), std::ssize(bands)); ++band) {
    if (bands[band - 1].drops_own) provider.setUseSourceNoDataValue(band, false);
    provider.setUserNoDataValue(band, bands[band - 1].added);
  }
  layer.triggerRepaint();
}

QVector<QgsRasterLayer*> reopen_readers(const QString& file,
                                        const QVector<QgsRasterLayer*>& readers) {
  QVector<QgsRasterLayer*> showing;
  for (QgsRasterLayer* layer : readers) {
    // Reloading would keep the old file's extent, types and statistics.
    reopen_layer(*layer, layer->source());
    if (shows_file(*layer, file)) showing += layer;
  }
  return showing;
}

std::unique_ptr<QgsRasterLayer> open_unstyled(const QString& source) {
  auto layer = std::make_unique<QgsRasterLayer>();
  // A layer that has a renderer keeps it.
  layer->setRenderer(new QgsSingleBandGrayRenderer(nullptr, 1));
  layer->setDataSource(source, QString(), "gdal", QgsDataProvider::ProviderOptions{});
  return layer;
}

}  // namespace gpufilter::qgis
