// The gdal_GPUFILTER.so that is installed.
#include <cstdio>

#include "guard/guard.h"

extern "C" [[gnu::visibility("default")]] void GDALRegister_GPUFILTER() {
  using namespace gpufilter::guard;
  // Programs register their drivers more than once.
  static void* const kRegister = [] {
    const Entry entry =
        find_entry("gdal_GPUFILTER.so", "GDALRegister_GPUFILTER", {{GDAL_SONAME, GDAL_NAME}});
    if (entry.function == nullptr) (void)std::fprintf(stderr, "%s\n", entry.complaint.c_str());
    return entry.function;
  }();
  if (kRegister != nullptr) reinterpret_cast<void (*)()>(kRegister)();
}
