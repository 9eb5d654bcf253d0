// One run of an algorithm: a chain, from a layer to a file.
// SPDX-License-Identifier: GPL-2.0-or-later
#include "qgis_plugin/layers/algorithm_run.h"

#include <qgsprocessingfeedback.h>
#include <qgsprocessingutils.h>

#include <filesystem>

#include "core/system/error.h"
#include "qgis_plugin/layers/inlining.h"
#include "qgis_plugin/layers/kept_sources.h"
#include "qgis_plugin/layers/names.h"
#include "qgis_plugin/layers/overrides.h"
#include "qgis_plugin/layers/result_words.h"

namespace gpufilter::qgis {
namespace {

bool is_virtual(const QString& output) {
  return output.endsWith(".vrt", Qt::CaseInsensitive) || is_command(output);
}

/// GDAL's command guards all that it reads, but only when it runs, and never sees an inlined VRT.
void refuse_overwriting(const QString& input, const QString& output) {
  std::error_code missing;
  if (std::filesystem::equivalent(path_in(input).toStdU16String(), output.toStdU16String(),
                                  missing)) {
    throw Error("won't overwrite " + output.toStdString() +
                ", because the input is read from it; choose another name for the output");
  }
}

/// The layer's own name, or that of a temporary VRT with its overrides.
std::string name_for_gdal(const LayerSource& layer, const QgsProcessingContext& context) {
  if (!layer.has_overrides()) return layer.name.toStdString();
  const QString vrt = QgsProcessingUtils::generateTempFilename("layer.vrt", &context);
  write_overrides(layer, vrt);
  return vrt.toStdString();
}

/// `scan` is as for `completed`.
DatasetName filtered_name(const AlgorithmRun& job, const QgsProcessingContext& context,
                          const Progress& scan) {
  refuse_overwriting(job.input.name, job.output);
  if (job.with) refuse_overwriting(job.with->name, job.output);
  const LayerSource input = detached(job.input);
  const DatasetName name = input.has_overrides() ? chained(job.chain, name_for_gdal(input, context))
                                                 : inlined(job.chain, input.name);
  refuse_overwriting(QString::fromStdString(name.source), job.output);
  return completed(name, job.with ? name_for_gdal(detached(*job.with), context) : "", scan);
}

void warn_of_band_masks(const DatasetName& name, QgsProcessingFeedback& feedback) {
  const Dataset filtered = open_raster(name.text());
  if (GDALGetMaskFlags(GDALGetRasterBand(filtered.get(), 1)) != 0) return;
  feedback.pushWarning(
      "The result has a mask for each band, so QGIS shows its missing cells as 0. Choose a signed "
      "or floating-point type, which has a NoData value, or one band.");
}

}  // namespace

void AlgorithmRun::check(const QgsProcessingContext& context) const {
  static_cast<void>(open_raster(filtered_name(*this, context, nullptr).text()));
}

void AlgorithmRun::run(const QgsProcessingContext& context, QgsProcessingFeedback& feedback) const {
  const Progress going_on = [&](double /*done*/) { return !feedback.isCanceled(); };
  const Progress progress = [&](double done) {
    feedback.setProgress(100 * done);
    return !feedback.isCanceled();
  };
  DatasetName name = filtered_name(*this, context, going_on);
  feedback.pushInfo("Filter: " + text_to_show(name.chain));
  warn_of_band_masks(name, feedback);

  GdalMessages messages;
  if (is_virtual(output)) {
    const QString device = try_filter(name, messages, going_on);
    QStringList temporary{QgsProcessingUtils::tempFolder(&context),
                          QgsProcessingUtils::tempFolder(), input.attachments,
                          with ? with->attachments : QString()};
    temporary.removeAll({});
    KeptSources kept(output, temporary, progress);
    name.source = kept.keep(QString::fromStdString(name.source)).toStdString();
    write_filtered(name, output, {}, messages, progress);
    kept.commit();
    if (!kept.folder().isEmpty()) {
      feedback.pushWarning("The output reads files that were temporary, so a copy is kept in " +
                           kept.folder() + ". Move or delete the two together.");
    }
    feedback.pushInfo("The output is virtual: its cells are computed whenever they are read.");
    feedback.pushInfo("The first block ran on " + device);
  } else {
    const QString device = write_filtered(name, output, creation_options, messages, progress);
    feedback.pushInfo("The filter ran on " + device);
  }
  for (const QString& warning : messages.warnings) feedback.pushWarning(warning);
}

}  // namespace gpufilter::qgis
