// Calls to GDAL: opening datasets, and running `gdal raster gpufilter`.
// SPDX-License-Identifier: GPL-2.0-or-later
#include "qgis_plugin/gdal_calls.h"

#include <cpl_string.h>
#include <gdalalgorithm_c.h>

#include <array>

#include "core/system/error.h"

namespace gpufilter::qgis {
namespace {

template <class Handle>
auto owning(Handle* handle, void (*release)(Handle*)) {
  return std::unique_ptr<Handle, decltype(release)>(handle, release);
}

CPLStringList gdal_list(const QStringList& texts) {
  CPLStringList list;
  for (const QString& text : texts) list.AddString(qUtf8Printable(text));
  return list;
}

}  // namespace

int report_progress(double done, const char* /*message*/, void* progress) {
  return (*static_cast<Progress*>(progress))(done) ? TRUE : FALSE;
}

GdalMessages::GdalMessages() {
  CPLPushErrorHandlerEx(collect, this);
  CPLSetCurrentErrorHandlerCatchDebug(FALSE);
}

GdalMessages::~GdalMessages() { CPLPopErrorHandler(); }

void GdalMessages::fail(const std::string& otherwise) const {
  throw Error(error_.empty() ? otherwise : error_);
}

void GdalMessages::collect(CPLErr level, CPLErrorNum /*number*/, const char* message) {
  constexpr int kMostWarnings = 20;
  auto& self = *static_cast<GdalMessages*>(CPLGetErrorHandlerUserData());
  const QString text = QString::fromUtf8(message);
  if (level == CE_Warning) {
    if (self.warnings.size() < kMostWarnings && !self.warnings.contains(text)) {
      self.warnings.append(text);
    }
  } else if (self.error_.empty()) {
    const QString prefix = QString::fromStdString(std::string(kMessagePrefix));
    self.error_ = text.mid(text.startsWith(prefix) ? prefix.size() : 0).toStdString();
  }
}

Dataset open_raster(const std::string& name, const QStringList& open_options) {
  const GdalMessages messages;
  Dataset dataset(GDALOpenEx(name.c_str(), GDAL_OF_RASTER | GDAL_OF_VERBOSE_ERROR, nullptr,
                             gdal_list(open_options).List(), nullptr));
  if (!dataset) messages.fail("GDAL can't open " + name);
  return dataset;
}

QString try_filter(const DatasetName& name, const GdalMessages& messages, Progress progress) {
  const Dataset filtered = open_raster(name.text());
  GDALRasterIOExtraArg extra;
  INIT_RASTERIO_EXTRA_ARG(extra);
  extra.pfnProgress = report_progress;
  extra.pProgressData = &progress;
  double cell = 0;
  if (GDALRasterIOEx(GDALGetRasterBand(filtered.get(), 1), GF_Read, 0, 0, 1, 1, &cell, 1, 1,
                     GDT_Float64, 0, 0, &extra) != CE_None) {
    messages.fail("can't read " + name.source);
  }
  const auto item = [&](const char* key) {
    return QString::fromUtf8(GDALGetMetadataItem(filtered.get(), key, "GPUFILTER"));
  };
  return item("DEVICE") + ": " + item("DEVICE_REASON");
}

QString write_filtered(const DatasetName& name, const QString& output,
                       const QStringList& creation_options, const GdalMessages& messages,
                       Progress progress) {
  constexpr std::array<const char*, 3> kPath{"raster", "gpufilter", nullptr};
  const auto registry = owning(GDALGetGlobalAlgorithmRegistry(), GDALAlgorithmRegistryRelease);
  const auto command =
      owning(GDALAlgorithmRegistryInstantiateAlgFromPath(registry.get(), kPath.data()),
             GDALAlgorithmRelease);
  if (!command) messages.fail("GDAL has no command raster gpufilter");
  const auto argument = [&](const char* key) {
    return owning(GDALAlgorithmGetArgNonConst(command.get(), key), GDALAlgorithmArgRelease);
  };

  CPLStringList filters;
  for (const FilterSpec& filter : name.chain) filters.AddString(filter.text().c_str());
  const bool written =
      GDALAlgorithmArgSetAsString(argument("input").get(), name.source.c_str()) &&
      GDALAlgorithmArgSetAsString(argument("output").get(), qUtf8Printable(output)) &&
      GDALAlgorithmArgSetAsStringList(argument("filter").get(), filters.List()) &&
      GDALAlgorithmArgSetAsStringList(argument("creation-option").get(),
                                      gdal_list(creation_options).List()) &&
      GDALAlgorithmArgSetAsBoolean(argument("overwrite").get(), true) &&
      GDALAlgorithmRun(command.get(), report_progress, &progress) &&
      GDALAlgorithmFinalize(command.get());
  if (!written) messages.fail("can't write " + output.toStdString());
  return GDALAlgorithmArgGetAsString(argument("device-used").get());
}

}  // namespace gpufilter::qgis
