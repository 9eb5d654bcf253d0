// Stands in for the GDAL plugin of another version, which the settings OTHER_INTERFACE and
// OTHER_RELEASE describe. Without them it has no job interface, like the first release.
#include <gdal_priv.h>

#include <memory>
#include <string>

#include "gdal_plugin/command/job_interface.h"

extern "C" CPL_DLL void GDALRegister_GPUFILTER() {
  if (GDALGetDriverByName("GPUFILTER") != nullptr) return;
  auto driver = std::make_unique<GDALDriver>();
  driver->SetDescription("GPUFILTER");
  if (const char* version = CPLGetConfigOption("OTHER_INTERFACE", nullptr)) {
    static gpufilter::plugin::JobInterface other{
        std::stoi(version), CPLGetConfigOption("OTHER_RELEASE", GPUFILTER_VERSION), nullptr,
        nullptr};
    driver->pDriverData = &other;
  }
  GetGDALDriverManager()->RegisterDriver(driver.release());
}
