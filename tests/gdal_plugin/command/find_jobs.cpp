// Finds the plugin's job interface for job_caller.py, as the QGIS provider does.
#include <gdal_priv.h>

extern "C" [[gnu::visibility("default")]] void* find_jobs() {
  return GetGDALDriverManager()->GetDriverByName("GPUFILTER")->pDriverData;
}
