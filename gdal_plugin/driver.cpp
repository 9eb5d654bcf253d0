#include "gdal_plugin/driver.h"

#include <gdal_priv.h>

#include <memory>

#include "core/system/process.h"
#include "core/text/dataset_name.h"
#include "gdal_plugin/command/algorithm.h"
#include "gdal_plugin/command/job_interface.h"
#include "gdal_plugin/dataset/filtered_dataset.h"
#include "gdal_plugin/source/source_path.h"
#include "gdal_plugin/support/compatibility.h"
#include "gdal_plugin/support/errors.h"
#include "gdal_plugin/vrt/pass_through.h"
#include "gdal_plugin/vrt/pixel_functions.h"
#include "gdal_plugin/vrt/processing_step.h"
#include "gdal_plugin/vrt/reclassify.h"
#include "gdal_plugin/vrt/vrt_check.h"

namespace gpufilter::plugin {
namespace {

int identify(GDALOpenInfo* info) {
  if (is_dataset_name(info->pszFilename)) return GDAL_IDENTIFY_TRUE;
  // Being unsure gets us asked to open it, while GDAL still identifies it as a VRT.
  if constexpr (GPUFILTER_HAS_PROCESSING_STEP) {
    if (may_be_processed_vrt(*info)) return GDAL_IDENTIFY_UNKNOWN;
  }
  return needs_vrt_check(*info) ? GDAL_IDENTIFY_UNKNOWN : GDAL_IDENTIFY_FALSE;
}

GDALDataset* open(GDALOpenInfo* info) {
  if (!is_dataset_name(info->pszFilename)) {
    if (needs_vrt_check(*info) && guarded([&] { check_vrt(*info); }) != CE_None) return nullptr;
    if constexpr (GPUFILTER_HAS_PROCESSING_STEP) {
      if (may_be_processed_vrt(*info)) return open_processed_vrt(*info);
    }
    return nullptr;
  }
  std::unique_ptr<GDALDataset> dataset;
  guarded([&] {
    if (info->eAccess == GA_Update) refuse_change();
    DatasetName name = DatasetName::parse(info->pszFilename);
    dataset = std::exchange(name.pass_through, false) ? open_pass_through(name.text())
                                                      : open_filtered(name);
    dataset->SetDescription(info->pszFilename);
  });
  return dataset.release();
}

void register_driver() {
  auto driver = std::make_unique<GDALDriver>();
  driver->SetDescription("GPUFILTER");
  driver->SetMetadataItem(GDAL_DMD_LONGNAME, "Focal filters on the GPU or CPU, computed on demand");
  driver->SetMetadataItem(GDAL_DMD_CONNECTION_PREFIX, "GPUFILTER:");
  driver->SetMetadataItem(GDAL_DCAP_RASTER, "YES");
  driver->SetMetadataItem(GDAL_DCAP_VIRTUALIO, "YES");
  // Without this, GDAL never calls pfnGetSubdatasetInfoFunc, and relative paths in VRTs fail.
  driver->SetMetadataItem(GDAL_DMD_SUBDATASETS, "YES");
  driver->pfnIdentify = identify;
  driver->pfnOpen = open;
  // By default GDAL deletes or renames every file that a dataset lists, here the source's files.
  driver->pfnDelete = [](const char*) { return guarded(refuse_change); };
  driver->pfnRename = [](const char*, const char*) { return guarded(refuse_change); };
  driver->pfnGetSubdatasetInfoFunc = describe_source_path;
  driver->pDriverData = job_interface();
  GetGDALDriverManager()->RegisterDriver(driver.release());
}

}  // namespace
}  // namespace gpufilter::plugin

void GDALRegister_GPUFILTER() {
  using namespace gpufilter::plugin;
  if (!GDAL_CHECK_VERSION("GPUFILTER") || GDALGetDriverByName("GPUFILTER")) return;
  guarded([] {
    static_cast<void>(gpufilter::process_generation());  // counts every fork from now on
    register_driver();
    register_pixel_functions();
    supply_reclassify();
    if constexpr (GPUFILTER_HAS_PROCESSING_STEP) register_processing_step();
    if constexpr (GPUFILTER_HAS_COMMAND) declare_command();
  });
}
