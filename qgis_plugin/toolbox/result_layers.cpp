// The layers that show an algorithm's output: those on the map, and the one that QGIS will load.
// SPDX-License-Identifier: GPL-2.0-or-later
#include "qgis_plugin/toolbox/result_layers.h"

#include <qgsapplication.h>
#include <qgsprocessingcontext.h>
#include <qgsprocessingfeedback.h>
#include <qgsrasterlayer.h>
#include <qgssettings.h>

#include <QFileInfo>
#include <utility>

#include "qgis_plugin/layers/reopening.h"

Q_DECLARE_METATYPE(gpufilter::qgis::Lineage)

namespace gpufilter::qgis {
namespace {

/// Of the project and of the run.
QVector<QgsRasterLayer*> layers_reading(const QString& file, QgsProcessingContext& context) {
  QVector<QgsRasterLayer*> layers = context.temporaryLayerStore()->layers<QgsRasterLayer*>();
  if (context.project() != nullptr) layers += context.project()->layers<QgsRasterLayer*>();
  return those_reading(file, layers);
}

/// A model's steps share a store of layers, whose property of this name is the file's Lineage.
QByteArray lineage_key(const QString& file) {
  return "gpufilter:" + QFileInfo(file).absoluteFilePath().toUtf8();
}

/// Whether Processing will load a style file that the user chose for all rasters, or with "Edit
/// Rendering Styles for Outputs".
bool has_chosen_style(const QString& algorithm_id) {
  if (!QgsSettings().value("Processing/Configuration/RASTER_STYLE").toString().isEmpty()) {
    return true;
  }
  QFile choices(QgsApplication::qgisSettingsDirPath() + "processing/processing_qgis_styles.conf");
  if (!choices.open(QIODevice::ReadOnly)) return false;
  while (!choices.atEnd()) {
    const QStringList fields = QString::fromUtf8(choices.readLine()).trimmed().split('|');
    if (fields.front() == algorithm_id && !fields.value(2).isEmpty()) return true;
  }
  return false;
}

class StylingPostProcessor final : public QgsProcessingLayerPostProcessorInterface {
 public:
  StylingPostProcessor(ResultStyle style, bool keeps_look)
      : style_(std::move(style)), keeps_look_(keeps_look) {}

  void postProcessLayer(QgsMapLayer* layer, QgsProcessingContext& /*context*/,
                        QgsProcessingFeedback* /*feedback*/) override {
    auto* raster = qobject_cast<QgsRasterLayer*>(layer);
    if (raster == nullptr) return;
    if (keeps_look_) {
      style_.describe(*raster);
    } else {
      style_.apply(*raster);
    }
    name_layer(*raster, style_.name());
  }

 private:
  ResultStyle style_;
  bool keeps_look_;
};

}  // namespace

void ResultLayers::prepare(const QgsRasterLayer& input, const Chain& chain, const QString& output,
                           QgsProcessingContext& context) {
  const QgsMapLayerStore& store = *context.temporaryLayerStore();
  const QVariant earlier = store.property(lineage_key(dataset_of(input)).constData());
  lineage_ = earlier.isValid() && store.mapLayer(input.id()) != nullptr
                 ? earlier.value<Lineage>()
                 : Lineage{InputStyle::of(input)};
  lineage_.chain.insert(lineage_.chain.end(), chain.begin(), chain.end());
  for (QgsRasterLayer* layer : layers_reading(output, context)) {
    // GDAL saves an open VRT's new statistics on closing it, which would undo the replacement.
    layer->reload();
    on_map_ = on_map_ || (layer->project() != nullptr && shows_file(*layer, output));
  }
}

void ResultLayers::find_style(const QString& output, const QgsProcessingContext& context,
                              QgsProcessingFeedback& feedback) {
  output_ = output;
  style_ = ResultStyle::without_look(lineage_.input, lineage_.chain);
  if (!on_map_ && !context.willLoadLayerOnCompletion(output)) return;
  try {
    style_ = ResultStyle::find(lineage_.input, lineage_.chain, output,
                               [&](double /*done*/) { return !feedback.isCanceled(); });
  } catch (const std::exception& error) {
    if (feedback.isCanceled()) return;
    feedback.pushWarning(QString("The output is written, but can't be styled: ") + error.what());
  }
}

void ResultLayers::show(const QString& algorithm_id, bool named_by_user,
                        QgsProcessingContext& context) const {
  if (!style_) return;
  context.temporaryLayerStore()->setProperty(lineage_key(output_).constData(),
                                             QVariant::fromValue(lineage_));
  const bool keeps_look = !style_->has_look() || has_chosen_style(algorithm_id);
  auto styling = std::make_unique<StylingPostProcessor>(*style_, keeps_look);
  bool is_open = false;
  for (QgsRasterLayer* layer : layers_reading(output_, context)) {
    // Reloading would keep the old file's extent, types and statistics.
    reopen_layer(*layer, layer->source());
    if (!shows_file(*layer, output_)) continue;
    styling->postProcessLayer(layer, context, nullptr);
    is_open = true;
  }
  if (!context.willLoadLayerOnCompletion(output_)) return;
  if (!is_open && !keeps_look) {
    // Processing takes this layer. Its own would hold up the interface for statistics.
    if (std::unique_ptr<QgsRasterLayer> layer = open_unstyled(output_); layer->isValid()) {
      layer->setTransformContext(context.transformContext());
      style_->apply(*layer);
      context.temporaryLayerStore()->addMapLayer(layer.release());
    }
  }
  QgsProcessingContext::LayerDetails& details = context.layerToLoadOnCompletionDetails(output_);
  if (!named_by_user) details.name = style_->name();
  details.setPostProcessor(styling.release());
}

}  // namespace gpufilter::qgis
