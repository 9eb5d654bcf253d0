// Keep and Store: a task in QGIS's status bar that writes a file and puts it on the map.
// SPDX-License-Identifier: GPL-2.0-or-later
#include "qgis_plugin/panel/save_task.h"

#include <qgsapplication.h>
#include <qgsprocessingcontext.h>
#include <qgsprocessingfeedback.h>
#include <qgsproject.h>
#include <qgsrasterlayer.h>
#include <qgstaskmanager.h>

#include <QDomDocument>
#include <QFileInfo>
#include <QPointer>
#include <utility>

#include "core/system/error.h"
#include "qgis_plugin/layers/reopening.h"
#include "qgis_plugin/panel/placing.h"
#include "qgis_plugin/style/result_style.h"

namespace gpufilter::qgis {
namespace {

QVector<QgsRasterLayer*> layers_reading(const QString& file) {
  return those_reading(file, QgsProject::instance()->layers<QgsRasterLayer*>());
}

/// A layer's symbology, and what it says of its filters.
class Appearance {
 public:
  explicit Appearance(const QgsMapLayer& layer)
      : filter_(layer.customProperty(kFilterProperty)),
        input_(layer.customProperty(kInputProperty)) {
    QString error;
    QDomNode root = symbology_.appendChild(symbology_.createElement("qgis"));
    layer.writeSymbology(root, symbology_, error, QgsReadWriteContext(), QgsMapLayer::Symbology);
  }

  void give_to(QgsMapLayer& layer) const {
    QString error;
    QgsReadWriteContext context;
    layer.readSymbology(symbology_.documentElement(), error, context, QgsMapLayer::Symbology);
    layer.setCustomProperty(kFilterProperty, filter_);
    layer.setCustomProperty(kInputProperty, input_);
    layer.triggerRepaint();
  }

 private:
  QDomDocument symbology_;
  QVariant filter_;
  QVariant input_;
};

class WarningsFeedback final : public QgsProcessingFeedback {
 public:
  WarningsFeedback() : QgsProcessingFeedback(/*logFeedback=*/false) {}
  void pushWarning(const QString& warning) override { warnings.append(warning); }

  QStringList warnings;
};

class SaveTask final : public QgsTask {
 public:
  SaveTask(const AlgorithmRun& job, QgsRasterLayer& look, QString name,
           std::function<void(const Saved&)> done)
      : QgsTask("Writing " + QFileInfo(job.output).fileName()),
        job_(job),
        below_(&look),
        name_(std::move(name)),
        appearance_(look),
        done_(std::move(done)) {
    connect(&feedback_, &QgsFeedback::progressChanged, this, &SaveTask::setProgress,
            Qt::DirectConnection);
    connect(QgsProject::instance(), &QgsProject::cleared, this, [this] { in_project_ = false; });
  }

  void cancel() override {
    feedback_.cancel();
    QgsTask::cancel();
  }

 protected:
  bool run() override {
    try {
      job_.run(QgsProcessingContext(), feedback_);
      return true;
    } catch (const std::exception& error) {
      if (!feedback_.isCanceled()) saved_.fault = error.what();
      return false;
    }
  }

  void finished(bool written) override {
    saved_.warnings = feedback_.warnings;
    try {
      if (written && in_project_) show();
    } catch (const Error& error) {
      saved_.fault = error.what();
    }
    done_(saved_);
  }

 private:
  void show() {
    QVector<QgsRasterLayer*> layers;
    for (QgsRasterLayer* layer : layers_reading(job_.output)) {
      reopen_layer(*layer, layer->source());
      if (shows_file(*layer, job_.output)) layers += layer;
    }
    if (layers.isEmpty()) layers += &add_layer_above(below_, job_.output, name_);
    for (QgsRasterLayer* layer : layers) {
      appearance_.give_to(*layer);
      name_layer(*layer, name_);
    }
    QgsProject::instance()->setDirty();
    saved_.layer = layers.front();
  }

  AlgorithmRun job_;
  QPointer<QgsRasterLayer> below_;
  QString name_;
  Appearance appearance_;
  std::function<void(const Saved&)> done_;
  WarningsFeedback feedback_;
  bool in_project_ = true;  ///< the one that was open at the start
  Saved saved_;
};

}  // namespace

void start_saving(const AlgorithmRun& job, QgsRasterLayer& look, const QString& name,
                  std::function<void(const Saved&)> done) {
  // GDAL saves an open file's new statistics on closing it, which would undo the replacement.
  for (QgsRasterLayer* layer : layers_reading(job.output)) layer->reload();
  QgsApplication::taskManager()->addTask(new SaveTask(job, look, name, std::move(done)));
}

}  // namespace gpufilter::qgis
