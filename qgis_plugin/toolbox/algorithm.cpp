// What the filtering algorithms share: a layer goes in, and a file comes out.
// SPDX-License-Identifier: GPL-2.0-or-later
#include "qgis_plugin/toolbox/algorithm.h"

#include <qgsprocessingprovider.h>
#include <qgsrasterlayer.h>

#include "core/system/error.h"
#include "qgis_plugin/layers/gdal_calls.h"
#include "qgis_plugin/toolbox/settings.h"

namespace gpufilter::qgis {
namespace {

/// Asking for the path of an output that has a project queues it for loading there.
QVariant without_loading(const QVariant& output) {
  if (output.userType() != qMetaTypeId<QgsProcessingOutputLayerDefinition>()) return output;
  auto definition = output.value<QgsProcessingOutputLayerDefinition>();
  definition.destinationProject = nullptr;
  return QVariant::fromValue(definition);
}

}  // namespace

void check_capitals(const QgsProcessingAlgorithm& algorithm, const QVariantMap& parameters) {
  for (const QString& key : parameters.keys()) {
    const QgsProcessingParameterDefinition* meant = algorithm.parameterDefinition(key);
    if (meant != nullptr && meant->name() != key) {
      throw Error(("write the parameter " + key + " in capitals: " + meant->name()).toStdString());
    }
  }
}

bool Algorithm::checkParameterValues(const QVariantMap& parameters, QgsProcessingContext& context,
                                     QString* message) const {
  try {
    read_run(parameters, context).check(context);
    return true;
  } catch (const std::exception& error) {
    if (message != nullptr) *message = error.what();
    return false;
  }
}

void Algorithm::initAlgorithm(const QVariantMap& /*configuration*/) {
  addParameter(new QgsProcessingParameterRasterLayer(kInput, "Input layer"));
  for (Parameter& parameter : own_parameters()) addParameter(parameter.release());
  for (Parameter& parameter : output_parameters()) addParameter(parameter.release());
  addParameter(new QgsProcessingParameterRasterDestination(kOutput, result_name()));
}

bool Algorithm::prepareAlgorithm(const QVariantMap& parameters, QgsProcessingContext& context,
                                 QgsProcessingFeedback* /*feedback*/) {
  try {
    run_ = read_run(parameters, context);
  } catch (const std::exception& error) {
    throw QgsProcessingException(error.what());
  }
  layers_.prepare(*parameterAsRasterLayer(parameters, kInput, context), run_.chain, run_.output,
                  context);
  named_by_user_ = !parameters.value(kOutput)
                        .value<QgsProcessingOutputLayerDefinition>()
                        .destinationName.isEmpty();
  return true;
}

QVariantMap Algorithm::processAlgorithm(const QVariantMap& parameters,
                                        QgsProcessingContext& context,
                                        QgsProcessingFeedback* feedback) {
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
  layers_.find_style(run_.output, context, *feedback);
  return {{kOutput, run_.output}};
}

QVariantMap Algorithm::postProcessAlgorithm(QgsProcessingContext& context,
                                            QgsProcessingFeedback* /*feedback*/) {
  layers_.show(named_by_user_, context);
  return {};
}

AlgorithmRun Algorithm::read_run(const QVariantMap& parameters,
                                 QgsProcessingContext& context) const {
  check_capitals(*this, parameters);
  const Values values{parameters, context};
  AlgorithmRun job{.chain = read_chain(values), .creation_options = read_creation_options(values)};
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
      parameterDefinition(kOutput), without_loading(parameters.value(kOutput)), context);
  if (job.output.isEmpty()) throw Error("OUTPUT must name a file, such as filtered.vrt");
  return job;
}

}  // namespace gpufilter::qgis
