// The Processing algorithms: one for each filter, and one for a chain written as text.
// SPDX-License-Identifier: GPL-2.0-or-later
#include "qgis_plugin/algorithm.h"

#include <qgsprocessingalgorithm.h>
#include <qgsprocessingprovider.h>
#include <qgsproviderregistry.h>
#include <qgsrasterlayer.h>

#include "core/system/error.h"
#include "gdal_plugin/command/open_values.h"
#include "qgis_plugin/algorithm_run.h"
#include "qgis_plugin/gdal_calls.h"
#include "qgis_plugin/names.h"
#include "qgis_plugin/parameters.h"
#include "qgis_plugin/settings.h"

namespace gpufilter::qgis {
namespace {

constexpr const char* kOutputHelp =
    "A .vrt output, the default, appears at once and is filtered as it is read, so it needs its "
    "input and this plugin. Choose another format, such as .tif, to store the cells.\n"
    "The preview makes a .vrt draw quickly when zoomed out. It is approximate; full resolution is "
    "always exact.";

/// What all the algorithms share: a layer goes in, and a file comes out.
class Algorithm : public QgsProcessingAlgorithm {
 public:
  [[nodiscard]] QIcon icon() const override { return QIcon(svgIconPath()); }
  [[nodiscard]] QString svgIconPath() const override { return ":/gpufilter/icon.svg"; }

  bool checkParameterValues(const QVariantMap& parameters, QgsProcessingContext& context,
                            QString* message) const override {
    try {
      read_run(parameters, context).check(context);
      return true;
    } catch (const std::exception& error) {
      if (message != nullptr) *message = error.what();
      return false;
    }
  }

 protected:
  [[nodiscard]] virtual std::vector<Parameter> own_parameters() const = 0;
  [[nodiscard]] virtual Chain read_chain(const Values& values) const = 0;

  void initAlgorithm(const QVariantMap& /*configuration*/) override {
    addParameter(std::make_unique<QgsProcessingParameterRasterLayer>(kInput, "Input layer"));
    for (Parameter& parameter : own_parameters()) addParameter(std::move(parameter));
    for (Parameter& parameter : output_parameters()) addParameter(std::move(parameter));
    // The description also names a temporary layer.
    addParameter(std::make_unique<QgsProcessingParameterRasterDestination>(kOutput, result_name()));
  }

  [[nodiscard]] virtual QString result_name() const { return displayName(); }

  bool prepareAlgorithm(const QVariantMap& parameters, QgsProcessingContext& context,
                        QgsProcessingFeedback* /*feedback*/) override {
    try {
      run_ = read_run(parameters, context);
    } catch (const std::exception& error) {
      throw QgsProcessingException(error.what());
    }
    // GDAL saves an open VRT's new statistics on closing it, which would undo the replacement.
    reload_output(context);
    return true;
  }

  QVariantMap processAlgorithm(const QVariantMap& parameters, QgsProcessingContext& context,
                               QgsProcessingFeedback* feedback) override {
    // This queues the output for loading, which QGIS forgets if it is done while preparing.
    run_.output = parameterAsOutputLayer(parameters, kOutput, context);
    QgsProcessingFeedback unheard;
    if (feedback == nullptr) feedback = &unheard;
    try {
      run_.run(context, *feedback);
    } catch (const std::exception& error) {
      if (feedback->isCanceled()) return {};
      throw QgsProcessingException(error.what());
    }
    return {{kOutput, run_.output}};
  }

  QVariantMap postProcessAlgorithm(QgsProcessingContext& context,
                                   QgsProcessingFeedback* /*feedback*/) override {
    reload_output(context);
    return {};
  }

 private:
  AlgorithmRun read_run(const QVariantMap& parameters, QgsProcessingContext& context) const {
    // QGIS passes over size=7, as a filter text has it, and the default would run in its place.
    for (const QString& key : parameters.keys()) {
      const QgsProcessingParameterDefinition* meant = parameterDefinition(key);
      if (meant != nullptr && meant->name() != key) {
        throw Error(
            ("write the parameter " + key + " in capitals: " + meant->name()).toStdString());
      }
    }
    const Values values{parameters, context};
    AlgorithmRun job{.chain = read_chain(values),
                     .creation_options = read_creation_options(values)};
    job.chain.back() = with_overviews(job.chain.back(), values);
    check_gdal_plugin();
    apply_settings();
    const auto source_of = [&](const char* name) {
      const QgsRasterLayer* layer = parameterAsRasterLayer(parameters, name, context);
      if (layer == nullptr) throw Error(invalidRasterError(parameters, name).toStdString());
      return LayerSource::of(*layer);
    };
    job.input = source_of(kInput);
    if (parameterDefinition(kWith) != nullptr && values.has(kWith)) job.with = source_of(kWith);
    job.output = QgsProcessingParameters::parameterAsOutputLayer(
        parameterDefinition(kOutput), parameters.value(kOutput), context, /*testOnly=*/true);
    if (job.output.isEmpty()) throw Error("OUTPUT must name a file, such as filtered.vrt");
    return job;
  }

  /// Reopens the layers that show the output file.
  void reload_output(QgsProcessingContext& context) const {
    if (!QFileInfo::exists(run_.output)) return;
    QVector<QgsRasterLayer*> layers = context.temporaryLayerStore()->layers<QgsRasterLayer*>();
    if (context.project() != nullptr) layers += context.project()->layers<QgsRasterLayer*>();
    for (QgsRasterLayer* layer : layers) {
      if (layer->thread() != QThread::currentThread()) continue;
      const QVariantMap parts = QgsProviderRegistry::instance()->decodeUri("gdal", layer->source());
      if (QFileInfo(path_in(parts["path"].toString())) == QFileInfo(run_.output)) {
        layer->reload();
        layer->triggerRepaint();
      }
    }
  }

  AlgorithmRun run_;
};

class FilterAlgorithm final : public Algorithm {
 public:
  explicit FilterAlgorithm(const FilterInfo& filter) : filter_(filter) {}

  [[nodiscard]] QString name() const override { return filter_.name.c_str(); }
  [[nodiscard]] QString displayName() const override { return filter_.title.c_str(); }
  [[nodiscard]] QString group() const override {
    return std::string(filter_.family->title).c_str();
  }
  [[nodiscard]] QString groupId() const override { return std::string(filter_.family->id).c_str(); }
  [[nodiscard]] QString shortDescription() const override {
    return QString::fromStdString(filter_.summary + ".");
  }
  [[nodiscard]] QString shortHelpString() const override {
    const OptionInfo* formula = filter_.option("expr");
    const std::string names = formula != nullptr ? formula->help + "\n" : "";
    return QString::fromStdString(filter_.help + "\n" + names + kOutputHelp);
  }
  [[nodiscard]] QStringList tags() const override {
    QStringList tags;
    for (const std::string& tag : filter_.tags) tags.append(QString::fromStdString(tag));
    return tags;
  }

 protected:
  [[nodiscard]] QgsProcessingAlgorithm* createInstance() const override {
    return new FilterAlgorithm(filter_);
  }
  [[nodiscard]] std::vector<Parameter> own_parameters() const override {
    return filter_parameters(filter_);
  }
  [[nodiscard]] Chain read_chain(const Values& values) const override {
    return {read_filter(filter_, values)};
  }

 private:
  const FilterInfo& filter_;
};

class ChainAlgorithm final : public Algorithm {
 public:
  [[nodiscard]] QString name() const override { return "chain"; }
  [[nodiscard]] QString displayName() const override { return "Chain of filters"; }
  [[nodiscard]] QString shortDescription() const override {
    return "Several filters, one after another or as a stack of bands, written as text.";
  }
  [[nodiscard]] QString shortHelpString() const override {
    QStringList names;
    for (const FilterInfo& filter : catalogue()) names.append(filter.name.c_str());
    return "Write one filter to a line, or put | between them, as in median,size=5 | "
           "gaussian,sigma=2. They run in that order, and the input is read only once.\nPut ; "
           "between filters to get their results side by side as named bands, or give a list of "
           "sizes, as in mean,size=[3,7]; stddev,size=7. Each algorithm's log shows the text for "
           "its settings.\nThe filters are " +
           names.join(", ") + ".\n" + kOutputHelp;
  }
  [[nodiscard]] QStringList tags() const override {
    return {"stack", "features",     "pipeline",      "sequence", "text",
            "focal", "neighborhood", "neighbourhood", "gpu"};
  }

 protected:
  [[nodiscard]] QgsProcessingAlgorithm* createInstance() const override {
    return new ChainAlgorithm;
  }
  [[nodiscard]] QString result_name() const override { return "Filtered"; }
  [[nodiscard]] std::vector<Parameter> own_parameters() const override {
    auto filters =
        std::make_unique<QgsProcessingParameterString>(kFilters, "Filters", QVariant(), true);
    filters->setHelp("Filter texts in the order in which they run, one to a line.");
    filters->setGuiDefaultValueOverride("median,size=5\ngaussian,sigma=2");
    std::vector<Parameter> parameters;
    parameters.push_back(std::move(filters));
    parameters.push_back(second_layer_parameter());
    return parameters;
  }
  [[nodiscard]] Chain read_chain(const Values& values) const override {
    const std::string text = values.text(kFilters).toStdString();
    return parse_chain(
        plugin::awaiting_second(text, LineEnds::end_links, values.has(kWith), kWith));
  }

 private:
  static constexpr const char* kFilters = "FILTERS";
};

}  // namespace

std::vector<std::unique_ptr<QgsProcessingAlgorithm>> make_algorithms() {
  std::vector<std::unique_ptr<QgsProcessingAlgorithm>> algorithms;
  for (const FilterInfo& filter : catalogue()) {
    algorithms.push_back(std::make_unique<FilterAlgorithm>(filter));
  }
  algorithms.push_back(std::make_unique<ChainAlgorithm>());
  return algorithms;
}

}  // namespace gpufilter::qgis
