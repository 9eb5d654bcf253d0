// The Processing algorithms: one for each filter, a chain written as text, and a feature stack.
// SPDX-License-Identifier: GPL-2.0-or-later
#include "qgis_plugin/toolbox/algorithms.h"

#include "gdal_plugin/command/open_values.h"
#include "qgis_plugin/toolbox/algorithm.h"
#include "qgis_plugin/toolbox/feature_stack.h"
#include "qgis_plugin/toolbox/help_page.h"

namespace gpufilter::qgis {
namespace {

constexpr const char* kOutputHelp =
    "A .vrt output, the default, appears at once and is filtered as it is read, so it needs its "
    "input and this plugin. Choose another format, such as .tif, to store the cells.\n"
    "The preview makes a .vrt draw quickly when zoomed out. It is approximate; full resolution is "
    "always exact.";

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
  [[nodiscard]] QString helpUrl() const override { return help_url(*this, &filter_); }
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

class SeveralFilters : public Algorithm {
 public:
  [[nodiscard]] QString group() const override { return "Chains and stacks"; }
  [[nodiscard]] QString groupId() const override { return "chains"; }
  [[nodiscard]] QString helpUrl() const override { return help_url(*this); }
};

class ChainAlgorithm final : public SeveralFilters {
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

class FeatureStackAlgorithm final : public SeveralFilters {
 public:
  [[nodiscard]] QString name() const override { return "feature_stack"; }
  [[nodiscard]] QString displayName() const override { return "Feature stack"; }
  [[nodiscard]] QString shortDescription() const override {
    return "Several filters over several windows, as the named bands of one layer.";
  }
  [[nodiscard]] QString shortHelpString() const override {
    return QString(
               "Each filter gives a band for each window and each band of the input, with a name "
               "such as stddev_7 or nir_mean_300m. Use them to train a classifier, or to compare "
               "scales.\nA filter that takes only a radius reaches as far as the size does, so a "
               "size of 7 is a radius of 3. One whose window is fixed is there once.\nA filter "
               "that needs an option, such as a percentile, is not in the list. Write it under "
               "Other filters, among the advanced parameters.\n") +
           kOutputHelp;
  }
  [[nodiscard]] QStringList tags() const override {
    return {"features",       "multiscale",   "multi-scale",   "multiband",
            "classification", "predictors",   "covariates",    "machine learning",
            "random forest",  "texture",      "glcm",          "haralick",
            "focal",          "neighborhood", "neighbourhood", "gpu"};
  }

 protected:
  [[nodiscard]] QgsProcessingAlgorithm* createInstance() const override {
    return new FeatureStackAlgorithm;
  }
  [[nodiscard]] std::vector<Parameter> own_parameters() const override {
    return feature_parameters();
  }
  [[nodiscard]] Chain read_chain(const Values& values) const override {
    return {read_features(values)};
  }
};

}  // namespace

std::vector<std::unique_ptr<QgsProcessingAlgorithm>> make_algorithms() {
  std::vector<std::unique_ptr<QgsProcessingAlgorithm>> algorithms;
  for (const FilterInfo& filter : catalogue()) {
    algorithms.push_back(std::make_unique<FilterAlgorithm>(filter));
  }
  algorithms.push_back(std::make_unique<ChainAlgorithm>());
  algorithms.push_back(std::make_unique<FeatureStackAlgorithm>());
  return algorithms;
}

}  // namespace gpufilter::qgis
