// Keep and Store: a task in QGIS's status bar that writes a file and puts it on the map.
// SPDX-License-Identifier: GPL-2.0-or-later
#include "qgis_plugin/panel/save_task.h"

#include <qgsapplication.h>
#include <qgsprocessingcontext.h>
#include <qgsprocessingfeedback.h>
#include <qgsproject.h>
#include <qgsrasterlayer.h>
#include <qgstaskmanager.h>

#include <QFileInfo>
#include <QPointer>
#include <utility>

#include "core/system/error.h"
#include "qgis_plugin/layers/geotiff_copy.h"
#include "qgis_plugin/layers/reopening.h"
#include "qgis_plugin/panel/appearance.h"
#include "qgis_plugin/panel/placing.h"
#include "qgis_plugin/style/result_style.h"

namespace gpufilter::qgis {
namespace {

QVector<QgsRasterLayer*> layers_reading(const QString& file) {
  return those_reading(file, QgsProject::instance()->layers<QgsRasterLayer*>());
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
           std::optional<Restyling> restyling, std::function<void(const Saved&)> done)
      : QgsTask("Writing " + QFileInfo(job.output).fileName()),
        job_(job),
        below_(&look),
        name_(std::move(name)),
        appearance_(look),
        restyling_(std::move(restyling)),
        done_(std::move(done)) {
    connect(&feedback_, &QgsFeedback::progressChanged, this, &SaveTask::setProgress,
            Qt::DirectConnection);
    connect(QgsProject::instance(), &QgsProject::cleared, this, [this] { in_project_ = false; });
  }

  [[nodiscard]] const QString& output() const { return job_.output; }

  void cancel() override {
    feedback_.cancel();
    QgsTask::cancel();
  }

 protected:
  bool run() override {
    try {
      job_.run(QgsProcessingContext(), feedback_);
    } catch (const std::exception& error) {
      if (!feedback_.isCanceled()) saved_.fault = error.what();
      return false;
    }
    if (!restyling_) return true;
    try {
      style_ = ResultStyle::find(restyling_->input, job_.chain, job_.output,
                                 [this](double /*done*/) { return !feedback_.isCanceled(); });
    } catch (const std::exception&) {
      style_ = ResultStyle::without_look(restyling_->input, job_.chain);  // the file is written
    }
    name_ = style_.name();
    return true;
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
    QVector<QgsRasterLayer*> layers = reopen_readers(job_.output, layers_reading(job_.output));
    if (layers.isEmpty()) layers += &add_layer_above(below_, job_.output, name_);
    for (QgsRasterLayer* layer : layers) {
      appearance_.give_to(*layer);
      name_layer(*layer, name_);
      if (restyling_) restyling_->same_quantity ? style_.follow(*layer) : style_.apply(*layer);
    }
    QgsProject::instance()->setDirty();
    saved_.layer = layers.front();
  }

  AlgorithmRun job_;
  QPointer<QgsRasterLayer> below_;
  QString name_;
  Appearance appearance_;
  std::optional<Restyling> restyling_;
  ResultStyle style_;
  std::function<void(const Saved&)> done_;
  WarningsFeedback feedback_;
  bool in_project_ = true;  ///< the one that was open at the start
  Saved saved_;
};

}  // namespace

void start_saving(AlgorithmRun job, QgsRasterLayer& look, const QString& name,
                  const std::optional<Restyling>& restyling,
                  std::function<void(const Saved&)> done) {
  for (const QgsTask* task : QgsApplication::taskManager()->activeTasks()) {
    const auto* other = dynamic_cast<const SaveTask*>(task);
    if (other != nullptr && other->output() == job.output) {
      throw Error("an earlier task is still writing it; wait for that, or cancel it");
    }
  }
  if (QFileInfo(job.output).suffix().startsWith("tif", Qt::CaseInsensitive)) {
    job.creation_options = geotiff_options();
  }
  // GDAL saves an open file's new statistics on closing it, which would undo the replacement.
  for (QgsRasterLayer* layer : layers_reading(job.output)) layer->reload();
  QgsApplication::taskManager()->addTask(new SaveTask(job, look, name, restyling, std::move(done)));
}

}  // namespace gpufilter::qgis
