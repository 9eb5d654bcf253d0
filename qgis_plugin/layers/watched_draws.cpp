// Lets QGIS cancel its draws of filtered layers, which it can't do for GDAL's layers by itself.
// SPDX-License-Identifier: GPL-2.0-or-later
#include "qgis_plugin/layers/watched_draws.h"

#include <qgsproject.h>
#include <qgsrasterlayer.h>
#include <qgsrasterpipe.h>

#include <memory>
#include <mutex>

#include "core/system/error.h"
#include "qgis_plugin/layers/gdal_calls.h"
#include "qgis_plugin/layers/names.h"

namespace gpufilter::qgis {
namespace {

/// The last stage of a layer's pipe. Each draw has a copy of the pipe, on a thread of its own.
class DrawWatch final : public QgsRasterInterface {
 public:
  [[nodiscard]] QgsRasterInterface* clone() const override {
    auto* copy = new DrawWatch;
    copy->shared_ = shared_;
    return copy;
  }

  [[nodiscard]] int bandCount() const override { return mInput ? mInput->bandCount() : 0; }

  [[nodiscard]] Qgis::DataType dataType(int band) const override {
    return mInput ? mInput->dataType(band) : Qgis::DataType::UnknownDataType;
  }

  QgsRasterBlock* block(int band, const QgsRectangle& extent, int width, int height,
                        QgsRasterBlockFeedback* feedback) override {
    QgsRasterBlock* drawn = nullptr;
    const QString device = watching_reads(
        [&] { drawn = mInput->block(band, extent, width, height, feedback); },
        [&](double /*done*/) { return feedback == nullptr || !feedback->isCanceled(); });
    const std::scoped_lock lock(shared_->mutex);
    if (!device.isEmpty()) shared_->device = device;
    return drawn;
  }

  [[nodiscard]] QString device() const {
    const std::scoped_lock lock(shared_->mutex);
    return shared_->device;
  }

 private:
  struct Shared {
    std::mutex mutex;
    QString device;
  };

  std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
};

const DrawWatch* watch_of(QgsRasterLayer& layer) {
  const QgsRasterPipe& pipe = *layer.pipe();
  return pipe.size() > 0 ? dynamic_cast<const DrawWatch*>(pipe.last()) : nullptr;
}

void add_watch(QgsRasterLayer& layer) {
  const QString source = layer.source();
  // Any VRT may read a filtered raster, and a watch changes nothing for one that doesn't.
  const bool may_be_filtered = source.contains(".vrt", Qt::CaseInsensitive) || is_command(source) ||
                               is_dataset_name(source.toStdString());
  if (!layer.isValid() || !may_be_filtered || watch_of(layer) != nullptr) return;
  try {
    check_gdal_plugin();
  } catch (const Error&) {
    return;  // the panel and the algorithms report it
  }
  layer.pipe()->insert(layer.pipe()->size(), new DrawWatch);
}

}  // namespace

void watch_draws(QgsProject& project, const QObject& context) {
  const auto watch = [&context](QgsMapLayer* added) {
    auto* layer = qobject_cast<QgsRasterLayer*>(added);
    if (layer == nullptr) return;
    add_watch(*layer);
    // A new source comes with a new pipe.
    QObject::connect(layer, &QgsMapLayer::dataSourceChanged, &context,
                     [layer] { add_watch(*layer); });
  };
  for (QgsMapLayer* layer : project.mapLayers()) watch(layer);
  QObject::connect(&project, &QgsProject::layerWasAdded, &context, watch);
}

QString device_that_drew(QgsRasterLayer& layer) {
  const DrawWatch* watch = watch_of(layer);
  return watch != nullptr ? watch->device() : QString();
}

}  // namespace gpufilter::qgis
