// What the panel's filters run on: the picked layer or, if that is one of ours, its own input.
// SPDX-License-Identifier: GPL-2.0-or-later
#include "qgis_plugin/panel/origin.h"

#include <qgsproject.h>

#include <QCoreApplication>
#include <QFileInfo>
#include <algorithm>

#include "core/system/error.h"
#include "gdal_plugin/support/source_names.h"
#include "qgis_plugin/layers/inlining.h"
#include "qgis_plugin/layers/names.h"

namespace gpufilter::qgis {
namespace {

QString first_input(const DatasetName& name) {
  return QString::fromStdString(plugin::SourceNames::parse(name.source).first);
}

bool is_plain(const QgsRasterLayer& layer) {
  return layer.isValid() && layer.providerType() == "gdal";
}

/// By their names in GDAL.
QMap<QString, QPointer<QgsRasterLayer>> plain_layers() {
  QMap<QString, QPointer<QgsRasterLayer>> layers;
  for (QgsRasterLayer* layer : QgsProject::instance()->layers<QgsRasterLayer*>()) {
    if (is_plain(*layer)) layers.insert(LayerSource::of(*layer).name, layer);
  }
  return layers;
}

std::shared_ptr<QgsRasterLayer> open_unlisted(const QString& name, const QString& title) {
  const std::shared_ptr<QgsRasterLayer> layer(
      new QgsRasterLayer(
          name, title.isEmpty() ? QFileInfo(path_in(name)).completeBaseName() : title, "gdal"),
      [](QgsRasterLayer* unused) { unused->deleteLater(); });
  layer->moveToThread(QCoreApplication::instance()->thread());
  return layer;
}

/// Whether the result has the input's bands and values, so that one style serves both.
bool looks_like_input(const Chain& chain) {
  return std::ranges::all_of(chain, [](const Stack& link) {
    const FilterSpec& filter = link.filters().front();
    return !link.stacked() && filter.info().gives_level() && filter.bands().empty();
  });
}

}  // namespace

std::function<Origin(const Progress&)> Origin::search(QgsRasterLayer& picked) {
  check_gdal_plugin();
  return [layer = QPointer(&picked), name = LayerSource::of(picked).name, listed = plain_layers(),
          // A file in NAME.vrt.sources has no name of its own.
          title = picked.customProperty(kInputProperty).toString().section(": ", 0, 0)](
             const Progress& /*progress*/) {
    Origin origin;
    origin.picked_ = layer;
    origin.behind_ = is_dataset_name(name.toStdString()) ? DatasetName::parse(name.toStdString())
                                                         : filtered_behind(name);
    if (!origin.behind_) return origin;
    const QString input = first_input(*origin.behind_);
    origin.listed_ = listed.value(input);
    if (!listed.contains(input)) origin.unlisted_ = open_unlisted(input, title);
    return origin;
  };
}

const QgsRasterLayer& Origin::picked() const {
  if (!picked_) throw Error("the layer has been removed; pick another");
  return *picked_;
}

QgsRasterLayer* Origin::input_layer() const {
  if (!behind_ || !picked_) return picked_;
  if (unlisted_) return unlisted_.get();
  const bool still_shows_it =
      listed_ && is_plain(*listed_) && LayerSource::of(*listed_).name == first_input(*behind_);
  return still_shows_it ? listed_.data() : nullptr;
}

LayerSource Origin::input() const {
  LayerSource own = LayerSource::of(picked());
  if (!behind_) return own;
  return {.name = QString::fromStdString(behind_->source), .attachments = own.attachments};
}

InputStyle Origin::style() const {
  const QgsRasterLayer* input = input_layer();
  if (input == nullptr) throw Error("the input's layer has been removed; pick the layer again");
  // An input that is not on the map has only QGIS's default style.
  const InputStyle own = InputStyle::of(*input);
  InputStyle style = unlisted_ && looks_like_input(filters()) ? InputStyle::of(picked()) : own;
  style.name = own.name;
  style.named_for_filters = own.named_for_filters;
  return style;
}

}  // namespace gpufilter::qgis
