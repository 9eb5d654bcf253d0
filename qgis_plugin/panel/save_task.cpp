// Keep and Store: a task in QGIS's status bar that writes a file and puts it on the map.
// SPDX-License-Identifier: GPL-2.0-or-later
#include "qgis_plugin/panel/save_task.h"

#include <qgsapplication.h>
#include <qgsmaplayerstyle.h>
#include <qgsprocessingcontext.h>
#include <qgsprocessingfeedback.h>
#include <qgsproject.h>
#include <qgsrasterlayer.h>
#include <qgstaskmanager.h>

#include <QFileInfo>
#include <QPointer>
#include <utility>

#include "core/system/error.h"
#include "qgis_plugin/panel/draft.h"
#include "qgis_plugin/panel/result_layers.h"

namespace gpufilter::qgis {
namespace {

QVector<QgsRasterLayer*> layers_of_file(const QString& path) {
  QVector<QgsRasterLayer*> layers;
  for (QgsRasterLayer* layer : QgsProject::instance()->layers<QgsRasterLayer*>()) {
    if (QFileInfo::exists(path) && QFileInfo(layer->source()) == QFileInfo(path)) layers += layer;
  }
  return layers;
}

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
        done_(std::move(done)) {
    style_.readFromLayer(&look);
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
    QVector<QgsRasterLayer*> layers = layers_of_file(job_.output);
    for (QgsRasterLayer* layer : layers) point_layer_at(*layer, job_.output, name_);
    if (layers.isEmpty()) layers += &add_layer_above(below_, job_.output, name_);
    for (QgsRasterLayer* layer : layers) {
      style_.writeToLayer(layer);
      DraftNotes::remove_from(*layer);
      layer->triggerRepaint();
    }
    QgsProject::instance()->setDirty();
    saved_.layer = layers.front();
  }

  AlgorithmRun job_;
  QPointer<QgsRasterLayer> below_;
  QString name_;
  QgsMapLayerStyle style_;
  std::function<void(const Saved&)> done_;
  WarningsFeedback feedback_;
  bool in_project_ = true;  ///< the one that was open at the start
  Saved saved_;
};

}  // namespace

void start_saving(const AlgorithmRun& job, QgsRasterLayer& look, const QString& name,
                  std::function<void(const Saved&)> done) {
  // GDAL saves an open file's new statistics on closing it, which would undo the replacement.
  for (QgsRasterLayer* layer : layers_of_file(job.output)) layer->reload();
  QgsApplication::taskManager()->addTask(new SaveTask(job, look, name, std::move(done)));
}

}  // namespace gpufilter::qgis
