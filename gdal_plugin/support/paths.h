// Small questions about paths in any of GDAL's file systems.
#pragma once

#include <cpl_conv.h>
#include <cpl_vsi.h>

#include <filesystem>
#include <optional>
#include <string>

namespace gpufilter::plugin {

inline std::optional<VSIStatBufL> status_of(const std::string& path) {
  VSIStatBufL status;
  if (VSIStatExL(path.c_str(), &status, VSI_STAT_EXISTS_FLAG | VSI_STAT_NATURE_FLAG) != 0)
    return std::nullopt;
  return status;
}

inline bool exists(const std::string& path) { return status_of(path).has_value(); }

inline bool is_folder(const std::string& path) {
  const auto status = status_of(path);
  return status && VSI_ISDIR(status->st_mode);
}

/// The file that writing to `path` would make or change.
inline std::string behind_links(std::filesystem::path path) {
  constexpr int kMostLinks = 40;
  std::error_code no_link;
  for (int i = 0; i < kMostLinks; ++i) {
    const std::filesystem::path target = std::filesystem::read_symlink(path, no_link);
    if (no_link) break;
    path = path.parent_path() / target;
    if (!path.has_filename()) path = path.parent_path();
  }
  return path;
}

inline std::string beside(const std::string& file, const std::string& name) {
  return file.substr(0, CPLGetFilename(file.c_str()) - file.c_str()) + name;
}

}  // namespace gpufilter::plugin
