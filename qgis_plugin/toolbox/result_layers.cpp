// The layers that show an algorithm's output: those on the map, and the one that QGIS will load.
// SPDX-License-Identifier: GPL-2.0-or-later
#include "qgis_plugin/toolbox/result_layers.h"

#include <qgsprocessingcontext.h>
#include <qgsprocessingfeedback.h>
#include <qgsrasterlayer.h>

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

/// It leaves the look alone, since a model's later step or a style file may have set one. Those
/// also clear the layer's properties.
class DescribingPostProcessor final : public QgsProcessingLayerPostProcessorInterface {
 public:
  explicit DescribingPostProcessor(ResultStyle style) : style_(std::move(style)) {}

  void postProcessLayer(QgsMapLayer* layer, QgsProcessingContext& /*context*/,
                        QgsProcessingFeedback* /*feedback*/) override {
    auto* raster = qobject_cast<QgsRasterLayer*>(layer);
    if (raster == nullptr) return;
    style_.describe(*raster);
    name_layer(*raster, style_.name());
  }

 private:
  ResultStyle style_;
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

void ResultLayers::show(bool named_by_user, QgsProcessingContext& context) const {
  if (!style_) return;
  context.temporaryLayerStore()->setProperty(lineage_key(output_).constData(),
                                             QVariant::fromValue(lineage_));
  bool is_open = false;
  for (QgsRasterLayer* layer : reopen_readers(output_, layers_reading(output_, context))) {
    style_->apply(*layer);
    name_layer(*layer, style_->name());
    is_open = is_open || layer->source() == output_;
  }
  if (!context.willLoadLayerOnCompletion(output_)) return;
  if (!is_open && style_->has_look()) {
    // Processing takes this layer. Its own would hold up the interface for statistics.
    if (std::unique_ptr<QgsRasterLayer> layer = open_unstyled(output_); layer->isValid()) {
      layer->setTransformContext(context.transformContext());
      style_->apply(*layer);
      context.temporaryLayerStore()->addMapLayer(layer.release());
    }
  }
  QgsProcessingContext::LayerDetails& details = context.layerToLoadOnCompletionDetails(output_);
  if (!named_by_user) details.name = style_->name();
  details.setPostProcessor(new DescribingPostProcessor(*style_));
}

}  // namespace gpufilter::qgis
