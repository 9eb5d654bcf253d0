// Calls to GDAL and to our GDAL plugin: opening datasets, and writing filtered ones.
// SPDX-License-Identifier: GPL-2.0-or-later
#include "qgis_plugin/layers/gdal_calls.h"

#include <cpl_string.h>
#include <gdal_priv.h>

#include <QSaveFile>
#include <algorithm>
#include <string_view>

#include "core/system/error.h"
#include "gdal_plugin/command/job_interface.h"
#include "gdal_plugin/command/open_values.h"
#include "gdal_plugin/support/source_names.h"

namespace gpufilter::qgis {
namespace {

/// The releases must match too: the dialogs come from this library's own list of filters.
const plugin::JobInterface& find_job_interface() {
  const GDALDriver* driver = GetGDALDriverManager()->GetDriverByName("GPUFILTER");
  if (driver == nullptr) {
    throw Error(
        "GDAL has not loaded gpufilter's plugin, gdal_GPUFILTER; install it in GDAL's folder of "
        "plugins, or add its folder to GDAL_DRIVER_PATH");
  }
  const auto* found = static_cast<const plugin::JobInterface*>(driver->pDriverData);
  if (found != nullptr && found->version == plugin::kJobInterfaceVersion &&
      std::string_view(found->release) == GPUFILTER_VERSION) {
    return *found;
  }
  const auto describe = [](const std::string& release, int version) {
    return "version " + release + " (interface " + std::to_string(version) + ")";
  };
  // The first release's driver has no pDriverData.
  throw Error("GDAL has loaded " +
              (found != nullptr ? describe(found->release, found->version) : "an older version") +
              " of gpufilter's plugin, gdal_GPUFILTER, but the QGIS provider needs " +
              describe(GPUFILTER_VERSION, plugin::kJobInterfaceVersion) +
              "; install both from one release, remove any other copy from GDAL's folder of "
              "plugins and GDAL_DRIVER_PATH, and restart QGIS");
}

/// Fills in the rest of the request, and returns the text that `call` gives for it.
template <class Call>
std::string ask_plugin(const DatasetName& name, plugin::JobRequest request,
                       const GdalMessages& messages, Progress& progress, const Call& call) {
  CPLStringList filters;
  for (const auto& link : name.chain) filters.AddString(link.text().c_str());
  const std::string input = plugin::openable(name.source);
  request.input = input.c_str();
  request.filters = filters.List();
  request.progress = progress ? report_progress : nullptr;
  request.progress_data = &progress;
  const std::unique_ptr<char, decltype(&VSIFree)> text(call(&request), VSIFree);
  if (!text) messages.fail("can't filter " + input);
  return text.get();
}

bool has_speckle_filter(const Stack& link) {
  return std::ranges::any_of(link.filters(), [](const FilterSpec& filter) {
    return filter.info().option("values") != nullptr;
  });
}

}  // namespace

CPLStringList gdal_list(const QStringList& texts) {
  CPLStringList list;
  for (const QString& text : texts) list.AddString(qUtf8Printable(text));
  return list;
}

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

void check_gdal_plugin() { find_job_interface(); }

Dataset open_raster(const std::string& name, const QStringList& open_options) {
  const GdalMessages messages;
  Dataset dataset(GDALOpenEx(name.c_str(), GDAL_OF_RASTER | GDAL_OF_VERBOSE_ERROR, nullptr,
                             gdal_list(open_options).List(), nullptr));
  if (!dataset) messages.fail("GDAL can't open " + name);
  return dataset;
}

Dataset vrt_of(const Dataset& source) {
  const GdalMessages messages;
  Dataset vrt(GDALCreateCopy(GDALGetDriverByName("VRT"), "", source.get(), FALSE, nullptr, nullptr,
                             nullptr));
  if (!vrt) messages.fail("can't describe the input as a VRT");
  return vrt;
}

void save_text(const std::string& text, const QString& path) {
  QSaveFile file(path);
  if (!file.open(QIODevice::WriteOnly) || file.write(text.c_str()) < 0 || !file.commit()) {
    throw Error(("can't write " + path + ": " + file.errorString()).toStdString());
  }
}

QString try_filter(const DatasetName& name, const GdalMessages& messages, Progress progress) {
  const Dataset filtered = open_raster(name.text());
  GDALRasterIOExtraArg extra;
  INIT_RASTERIO_EXTRA_ARG(extra);
  extra.pfnProgress = report_progress;
  extra.pProgressData = &progress;
  // A radar scene's corners are often empty, and would not show that it is in decibels.
  const bool in_middle = std::ranges::any_of(name.chain, has_speckle_filter);
  const int x = in_middle ? GDALGetRasterXSize(filtered.get()) / 2 : 0;
  const int y = in_middle ? GDALGetRasterYSize(filtered.get()) / 2 : 0;
  double cell = 0;
  if (GDALRasterIOEx(GDALGetRasterBand(filtered.get(), 1), GF_Read, x, y, 1, 1, &cell, 1, 1,
                     GDT_Float64, 0, 0, &extra) != CE_None) {
    messages.fail("can't read " + name.source);
  }
  const auto item = [&](const char* key) {
    return QString::fromUtf8(GDALGetMetadataItem(filtered.get(), key, "GPUFILTER"));
  };
  return item("DEVICE") + ": " + item("DEVICE_REASON");
}

QString watching_reads(const std::function<void()>& work, const Progress& progress) {
  struct Call {
    const std::function<void()>& work;
    const Progress& progress;
    std::exception_ptr failure;
  } call{work, progress};
  const auto run = [](void* data) {
    auto& own = *static_cast<Call*>(data);
    try {
      own.work();
    } catch (...) {
      own.failure = std::current_exception();
    }
  };
  const auto report = [](double done, const char* /*message*/, void* data) {
    return static_cast<Call*>(data)->progress(done) ? TRUE : FALSE;
  };
  const std::unique_ptr<char, decltype(&VSIFree)> device(
      find_job_interface().watch(run, report, &call), VSIFree);
  if (call.failure) std::rethrow_exception(call.failure);
  return QString::fromUtf8(device.get());
}

QString write_filtered(const DatasetName& name, const QString& output,
                       const QStringList& creation_options, const GdalMessages& messages,
                       Progress progress, Paths paths) {
  const std::string path = output.toStdString();
  const CPLStringList options = gdal_list(creation_options);
  return QString::fromStdString(ask_plugin(name,
                                           {.with = "",
                                            .output = path.c_str(),
                                            .creation_options = options.List(),
                                            .absolute_path = paths == Paths::absolute},
                                           messages, progress, find_job_interface().run));
}

DatasetName completed(const DatasetName& name, const std::string& with, Progress scan) {
  if (std::ranges::none_of(name.chain, plugin::has_open_values)) return name;
  const GdalMessages messages;
  return DatasetName::parse(ask_plugin(name, {.with = with.c_str(), .output = ""}, messages, scan,
                                       [&](const plugin::JobRequest* request) {
                                         return find_job_interface().complete(request,
                                                                              scan != nullptr);
                                       }));
}

}  // namespace gpufilter::qgis
