// The files behind an open source, and whether they are still the ones that it was opened on.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "gdal_plugin/source/input_files.h"

namespace gpufilter::plugin {

/// Of a mosaic, it knows only the first few tiles: looking at all would take too long.
class SourceFiles {
 public:
  explicit SourceFiles(GDALDataset& dataset);

  [[nodiscard]] const InputFiles& names() const { return names_; }

  /// Whether opening the source's name again would give the same pixels.
  [[nodiscard]] bool unchanged() const;

  /// Throws Error if a file that GDAL opens on demand, such as a VRT's source, has been replaced.
  void refuse_if_replaced() const;

 private:
  struct Stamp {
    uint64_t inode = 0;
    int64_t birth = 0;  ///< tells a new file from a deleted one whose inode it has
    int64_t size = 0;
    int64_t time = 0;

    bool operator==(const Stamp&) const = default;
  };
  struct File {
    std::string path;
    Stamp stamp;
    bool opened_late = false;  ///< whether GDAL opens it on demand
  };

  static Stamp stamp_of(const std::string& path);

  InputFiles names_;
  std::vector<File> files_;
  std::filesystem::path folder_;  ///< the current one, if the name may depend on it
};

}  // namespace gpufilter::plugin
