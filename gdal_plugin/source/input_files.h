// The files that a dataset reads, however indirectly.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

class GDALDataset;

namespace gpufilter::plugin {

class InputFiles {
 public:
  /// Follows VRTs, GDALG files, tile indexes and GPUFILTER: names down to their sources.
  /// It stops at about `most` names.
  explicit InputFiles(GDALDataset& dataset, size_t most = SIZE_MAX);

  /// Adds those of another dataset.
  void add_quietly(const std::string& name);

  /// Whether `path` is one of them under any name or link, or a folder or archive that holds one.
  [[nodiscard]] bool holds(const std::string& path) const;

  /// Whether a VRT among them has a pixel function in Python.
  [[nodiscard]] bool run_python() const { return run_python_; }

  /// Those that are on this machine, with an archive in place of its members.
  [[nodiscard]] std::set<std::string> local_files() const;

  /// Whether the dataset is a VRT or the like, which opens its sources as it needs them.
  [[nodiscard]] bool is_virtual() const { return is_virtual_; }

  /// The names that may be stored rasters, except those behind a GPUFILTER: name.
  [[nodiscard]] const std::vector<std::string>& unfiltered() const { return unfiltered_; }

 private:
  void add(GDALDataset& dataset);
  void add(const std::string& name);
  void add_sources_of_vrt(GDALDataset& vrt);
  void add_sources_of_gdalg(const std::string& path);
  void add_tiles_of_index(const std::string& name);

  std::set<std::string> names_;
  std::vector<std::string> unfiltered_;
  size_t most_;
  int depth_ = 0;
  bool filtered_ = false;  ///< whether the walk is within a GPUFILTER: name
  bool is_virtual_ = false;
  bool run_python_ = false;
};

}  // namespace gpufilter::plugin
