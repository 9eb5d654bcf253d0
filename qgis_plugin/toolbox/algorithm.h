// What the filtering algorithms share: a layer goes in, and a file comes out.
// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <qgsprocessingalgorithm.h>

#include <vector>

#include "qgis_plugin/layers/algorithm_run.h"
#include "qgis_plugin/toolbox/parameter_values.h"
#include "qgis_plugin/toolbox/parameters.h"
#include "qgis_plugin/toolbox/result_layers.h"

namespace gpufilter::qgis {

/// Throws Error for a key such as size=7, which QGIS would pass over in favour of the default.
void check_capitals(const QgsProcessingAlgorithm& algorithm, const QVariantMap& parameters);

class Algorithm : public QgsProcessingAlgorithm {
 public:
  [[nodiscard]] QIcon icon() const override { return QIcon(svgIconPath()); }
  [[nodiscard]] QString svgIconPath() const override { return ":/gpufilter/icon.svg"; }

  bool checkParameterValues(const QVariantMap& parameters, QgsProcessingContext& context,
                            QString* message) const override;

 protected:
  [[nodiscard]] virtual std::vector<Parameter> own_parameters() const = 0;
  [[nodiscard]] virtual Chain read_chain(const Values& values) const = 0;
  [[nodiscard]] virtual QString result_name() const { return displayName(); }

  void initAlgorithm(const QVariantMap& configuration) override;
  bool prepareAlgorithm(const QVariantMap& parameters, QgsProcessingContext& context,
                        QgsProcessingFeedback* feedback) override;
  QVariantMap processAlgorithm(const QVariantMap& parameters, QgsProcessingContext& context,
                               QgsProcessingFeedback* feedback) override;
  QVariantMap postProcessAlgorithm(QgsProcessingContext& context,
                                   QgsProcessingFeedback* feedback) override;

 private:
  AlgorithmRun read_run(const QVariantMap& parameters, QgsProcessingContext& context) const;

  AlgorithmRun run_;
  ResultLayers layers_;
  bool named_by_user_ = false;  ///< the output's layer, as in a model
};

}  // namespace gpufilter::qgis
