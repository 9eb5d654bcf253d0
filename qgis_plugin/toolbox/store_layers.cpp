// The algorithm that stores a project's virtual layers, so that it opens without our plugin.
// SPDX-License-Identifier: GPL-2.0-or-later
#include "qgis_plugin/toolbox/store_layers.h"

#include <qgsprocessingalgorithm.h>
#include <qgsprocessingfeedback.h>
#include <qgsprocessingutils.h>
#include <qgsproject.h>
#include <qgsrasterlayer.h>

#include <QThread>
#include <algorithm>
#include <vector>

#include "core/system/error.h"
#include "qgis_plugin/compatibility.h"
#include "qgis_plugin/layers/geotiff_copy.h"
#include "qgis_plugin/layers/layer_source.h"
#include "qgis_plugin/layers/reopening.h"
#include "qgis_plugin/layers/sources_read.h"
#include "qgis_plugin/layers/staged_files.h"
#include "qgis_plugin/toolbox/algorithm.h"
#include "qgis_plugin/toolbox/help_page.h"
#include "qgis_plugin/toolbox/settings.h"

namespace gpufilter::qgis {
namespace {

constexpr const char* kStoreFolder = "FOLDER";
constexpr const char* kSavedProject = "SAVE_AS";
constexpr const char* kStoredCount = "LAYER_COUNT";

/// One dataset, which several layers may show.
struct VirtualRaster {
  QString uri;  ///< QGIS's
  LayerSource source;
  QString title;
  QStringList layer_ids;
  double cells = 0;
  QString file;  ///< the copy's name
};

struct StorePlan {
  std::vector<VirtualRaster> rasters;
  QStringList warnings;
  QString folder;
  QString project_file;  ///< empty if the project is not to be saved
};

void find_virtual_layers(const QgsProject& project, StorePlan& plan) {
  for (const QgsRasterLayer* layer : project.layers<QgsRasterLayer*>()) {
    if (layer->providerType() != "gdal") continue;
    const QString uri = layer->source();
    if (!layer->isValid()) {
      plan.warnings.append("The layer '" + layer->name() +
                           "' has lost its data source, and is left as it is.");
      continue;
    }
    const LayerSource source = LayerSource::of(*layer);
    if (!needs_plugin(source.name)) continue;
    if (const QString missing = missing_file(source.name); !missing.isEmpty()) {
      plan.warnings.append("The layer '" + layer->name() + "' has lost its input " + missing +
                           ", and is left as it is.");
      continue;
    }
    if (!project.layerIsEmbedded(layer->id()).isEmpty()) {
      plan.warnings.append("The layer '" + layer->name() +
                           "' is embedded, and is left as it is. Store it in its own project.");
      continue;
    }
    auto raster = std::ranges::find(plan.rasters, uri, &VirtualRaster::uri);
    if (raster == plan.rasters.end()) {
      const double cells = 1.0 * layer->width() * layer->height() * layer->bandCount();
      raster = plan.rasters.insert(
          raster, {.uri = uri, .source = source, .title = layer->name(), .cells = cells});
    }
    raster->layer_ids.append(layer->id());
  }
  if (!plan.rasters.empty()) return;
  plan.warnings.prepend("the project has no virtual layer of gpufilter's to store.");
  throw Error(plan.warnings.join(' ').toStdString());
}

void refuse_temporary(const char* parameter, const QString& path,
                      const QgsProcessingContext& context) {
  const auto lies_in = [&](const QString& folder) {
    return (QDir(path).absolutePath() + '/').startsWith(QDir(folder).absolutePath() + '/');
  };
  if (path == QgsProcessing::TEMPORARY_OUTPUT || lies_in(QgsProcessingUtils::tempFolder()) ||
      lies_in(QgsProcessingUtils::tempFolder(&context))) {
    throw Error(parameter + std::string(" is temporary, so QGIS would delete it on quitting; "
                                        "choose a place that lasts"));
  }
}

/// The project is saved last, when a failure could no longer undo the rest.
void check_project_file(const QFileInfo& file) {
  const std::string path = file.filePath().toStdString();
  if (file.suffix().toLower() != "qgz" && file.suffix().toLower() != "qgs") {
    throw Error("SAVE_AS must name a .qgz or .qgs file, not " + path);
  }
  QFileInfo nearest = file;
  while (!nearest.exists() && nearest.path() != nearest.filePath()) nearest.setFile(nearest.path());
  if (!nearest.isWritable() || nearest.isDir() == file.exists()) throw Error("can't write " + path);
}

void save_project(QgsProject& project, const QString& path) {
  const QString old_path = project.fileName();
  QDir().mkpath(QFileInfo(path).path());
  if (project.write(path)) return;
  const QString reason = project.error();
  project.setFileName(old_path);
  throw Error(("the layers are stored, but the project can't be saved: " + reason).toStdString());
}

class StoreLayers final : public QgsProcessingAlgorithm {
 public:
  [[nodiscard]] QString name() const override { return "store_layers"; }
  [[nodiscard]] QString displayName() const override { return "Store virtual layers"; }
  [[nodiscard]] QIcon icon() const override { return QIcon(svgIconPath()); }
  [[nodiscard]] QString svgIconPath() const override { return ":/gpufilter/icon.svg"; }
  [[nodiscard]] QString helpUrl() const override { return help_url(*this); }
  [[nodiscard]] QString shortDescription() const override {
    return "Stores the project's filtered layers as GeoTIFFs, so that it opens without this "
           "plugin.";
  }
  [[nodiscard]] QString shortHelpString() const override {
    return "A virtual layer is filtered as it is read, so it needs its input and this plugin. This "
           "stores each one in the project as a GeoTIFF, and points the layer at that. Names, "
           "styles and the order of the layers stay as they are.\nNo raster is replaced, and the "
           "other layers' files are not copied. If the run fails or is cancelled, nothing changes.";
  }
  [[nodiscard]] QStringList tags() const override {
    return {"share", "sharing", "package", "export", "save",    "materialize", "materialise",
            "send",  "project", "geotiff", "vrt",    "virtual", "permanent"};
  }
  [[nodiscard]] AlgorithmFlags flags() const override {
    return QgsProcessingAlgorithm::flags() | kRequiresProject;
  }

  bool checkParameterValues(const QVariantMap& parameters, QgsProcessingContext& context,
                            QString* message) const override {
    try {
      read_plan(parameters, context);
      return true;
    } catch (const std::exception& error) {
      if (message != nullptr) *message = error.what();
      return false;
    }
  }

 protected:
  [[nodiscard]] QgsProcessingAlgorithm* createInstance() const override { return new StoreLayers; }

  void initAlgorithm(const QVariantMap& /*configuration*/) override {
    // Not a destination, which would be temporary by default.
    auto folder = std::make_unique<QgsProcessingParameterFile>(
        kStoreFolder, "Folder for the GeoTIFFs", FileBehavior::Folder, QString(), QVariant(),
        /*optional=*/true);
    folder->setHelp("If not set, it is NAME_layers, beside the project NAME.qgz.");
    addParameter(folder.release());
    auto saved = std::make_unique<QgsProcessingParameterFileDestination>(
        kSavedProject, "Then save the project as", "QGIS projects (*.qgz *.qgs)", QVariant(),
        /*optional=*/true, /*createByDefault=*/false);
    saved->setHelp(
        "It may be the project's own file. If not set, the project is changed but not saved.");
    addParameter(saved.release());
    addOutput(new QgsProcessingOutputFolder(kStoreFolder, "Folder of the GeoTIFFs"));
    addOutput(new QgsProcessingOutputNumber(kStoredCount, "Number of layers stored"));
  }

  bool prepareAlgorithm(const QVariantMap& parameters, QgsProcessingContext& context,
                        QgsProcessingFeedback* /*feedback*/) override {
    try {
      plan_ = read_plan(parameters, context);
      apply_settings();
    } catch (const std::exception& error) {
      throw QgsProcessingException(error.what());
    }
    return true;
  }

  QVariantMap processAlgorithm(const QVariantMap& /*parameters*/, QgsProcessingContext& /*context*/,
                               QgsProcessingFeedback* feedback) override {
    QgsProcessingFeedback unheard;
    if (feedback == nullptr) feedback = &unheard;
    for (const QString& warning : plan_.warnings) feedback->pushWarning(warning);
    try {
      files_ = write_copies(*feedback);
    } catch (const std::exception& error) {
      if (!feedback->isCanceled()) throw QgsProcessingException(error.what());
    }
    return {};
  }

  /// On the project's thread.
  QVariantMap postProcessAlgorithm(QgsProcessingContext& context,
                                   QgsProcessingFeedback* feedback) override {
    QgsProcessingFeedback unheard;
    if (feedback == nullptr) feedback = &unheard;
    const std::unique_ptr<StagedFiles> files = std::move(files_);
    if (!files || feedback->isCanceled()) return {};
    QgsProject& project = *context.project();
    try {
      const auto layers = unchanged_layers(project);
      files->commit();
      for (const auto& [layer, file] : layers) {
        const QgsCoordinateReferenceSystem crs = layer->crs();  // a TIFF may word it otherwise
        reopen_layer(*layer, files->final_path(file));
        layer->setCrs(crs);
      }
      project.setDirty(true);
      QVariantMap results{{kStoreFolder, plan_.folder},
                          {kStoredCount, static_cast<int>(layers.size())}};
      if (plan_.project_file.isEmpty()) {
        feedback->pushWarning("The project now reads the GeoTIFFs, but has not been saved.");
      } else {
        save_project(project, plan_.project_file);
        results[kSavedProject] = plan_.project_file;
      }
      return results;
    } catch (const std::exception& error) {
      throw QgsProcessingException(error.what());
    }
  }

 private:
  StorePlan read_plan(const QVariantMap& parameters, QgsProcessingContext& context) const {
    const QgsProject* project = context.project();
    if (project == nullptr) {
      throw Error("there is no project; open one, or give qgis_process --PROJECT_PATH");
    }
    if (project->thread() != QThread::currentThread()) {
      throw Error("this changes the project, so a script must start it from the main thread");
    }
    check_capitals(*this, parameters);
    check_gdal_plugin();
    StorePlan plan{.folder = parameterAsFile(parameters, kStoreFolder, context),
                   .project_file = parameterAsFileOutput(parameters, kSavedProject, context)};
    find_virtual_layers(*project, plan);
    if (!plan.project_file.isEmpty()) {
      refuse_temporary(kSavedProject, plan.project_file, context);
      plan.project_file = QFileInfo(plan.project_file).absoluteFilePath();
      check_project_file(QFileInfo(plan.project_file));
    }
    if (plan.folder.isEmpty()) {
      const QString path =
          plan.project_file.isEmpty() ? project->absoluteFilePath() : plan.project_file;
      if (path.isEmpty()) throw Error("the project has no file yet; give FOLDER or SAVE_AS");
      plan.folder = QFileInfo(path).dir().filePath(QFileInfo(path).completeBaseName() + "_layers");
    }
    refuse_temporary(kStoreFolder, plan.folder, context);
    plan.folder = QDir(plan.folder).absolutePath();
    return plan;
  }

  std::unique_ptr<StagedFiles> write_copies(QgsProcessingFeedback& feedback) {
    auto files = std::make_unique<StagedFiles>(plan_.folder);
    double all = 0;
    for (const VirtualRaster& raster : plan_.rasters) all += raster.cells;
    for (double before = 0; VirtualRaster& raster : plan_.rasters) {
      raster.file = files->new_name(raster.title);
      feedback.pushInfo("Storing '" + raster.title + "' as " + files->final_path(raster.file));
      try {
        copy_to_geotiff(raster.source.name, raster.source.open_options,
                        files->staged_path(raster.file), [&](double done) {
                          feedback.setProgress(100 * (before + done * raster.cells) / all);
                          return !feedback.isCanceled();
                        });
      } catch (const Error& error) {
        throw Error("can't store the layer '" + raster.title.toStdString() + "': " + error.what());
      }
      before += raster.cells;
    }
    if (feedback.isCanceled()) files.reset();
    return files;
  }

  /// Each with its copy's name. The user may have gone on working.
  std::vector<std::pair<QgsRasterLayer*, QString>> unchanged_layers(QgsProject& project) const {
    std::vector<std::pair<QgsRasterLayer*, QString>> layers;
    for (const VirtualRaster& raster : plan_.rasters) {
      for (const QString& id : raster.layer_ids) {
        auto* layer = qobject_cast<QgsRasterLayer*>(project.mapLayer(id));
        if (layer == nullptr || layer->source() != raster.uri) {
          throw Error("the layer '" + raster.title.toStdString() +
                      "' was changed or removed meanwhile, so nothing is stored; run this again");
        }
        layers.emplace_back(layer, raster.file);
      }
    }
    return layers;
  }

  StorePlan plan_;
  std::unique_ptr<StagedFiles> files_;
};

}  // namespace

std::unique_ptr<QgsProcessingAlgorithm> make_store_layers() {
  return std::make_unique<StoreLayers>();
}

}  // namespace gpufilter::qgis
