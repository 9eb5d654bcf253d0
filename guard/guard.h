// What is installed under a plugin's name is a guard, which links no library of the host's. A
// plugin that an upgrade has left behind would bring its old GDAL or QGIS into the process, and
// crash it before any of its own code could object.
#pragma once

#include <initializer_list>
#include <string>

namespace gpufilter::guard {

struct Need {
  const char* soname;  ///< it changes whenever a plugin must be built again
  const char* name;    ///< such as "GDAL 3.12"
};

struct Entry {
  void* function = nullptr;
  std::string complaint;  ///< why there is no function
};

/// Finds `symbol` in the library `file` of the folder gpufilter/ beside the guard. It is loaded
/// only if the process already has all that it needs.
[[nodiscard]] Entry find_entry(const char* file, const char* symbol,
                               std::initializer_list<Need> needs);

}  // namespace gpufilter::guard
