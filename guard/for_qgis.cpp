// The libprovider_gpufilter.so that is installed.
#include <cstdio>

#include "guard/guard.h"

extern "C" [[gnu::visibility("default")]] void* providerMetadataFactory() {
  using namespace gpufilter::guard;
  const Entry entry = find_entry("libprovider_gpufilter.so", "providerMetadataFactory",
                                 {{QGIS_SONAME, QGIS_NAME}, {GDAL_SONAME, GDAL_NAME}});
  if (entry.function != nullptr) return reinterpret_cast<void* (*)()>(entry.function)();

  (void)std::fprintf(stderr, "%s\n", entry.complaint.c_str());
  if (void* show = find_entry("notice.so", "show_notice", {{QT_SONAME, "Qt"}}).function) {
    reinterpret_cast<void (*)(const char*)>(show)(entry.complaint.c_str());
  }
  return nullptr;
}
