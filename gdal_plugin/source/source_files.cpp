#include "gdal_plugin/source/source_files.h"

#include <fcntl.h>
#include <gdal_priv.h>
#include <sys/stat.h>

#include <algorithm>

#include "core/system/error.h"
#include "gdal_plugin/support/paths.h"

namespace gpufilter::plugin {
namespace {

constexpr size_t kMostWatched = 32;

std::filesystem::path current_folder() {
  std::error_code ignored;
  return std::filesystem::current_path(ignored);
}

}  // namespace

SourceFiles::SourceFiles(GDALDataset& dataset) : names_(dataset, kMostWatched) {
  const std::string name = dataset.GetDescription();
  if (!name.starts_with('/')) folder_ = current_folder();
  for (const std::string& path : names_.local_files()) {
    // Viewers store statistics and overviews beside a raster that is in use.
    if (path != name && (path.ends_with(".aux.xml") || path.ends_with(".ovr"))) continue;
    files_.push_back(
        {path, stamp_of(path), is_folder(path) || (names_.is_virtual() && path != name)});
  }
}

SourceFiles::Stamp SourceFiles::stamp_of(const std::string& path) {
  VSIStatBufL status{};
  if (VSIStatL(path.c_str(), &status) != 0) return {};
  struct statx more{};
  statx(AT_FDCWD, path.c_str(), 0, STATX_BTIME, &more);
  const int64_t birth = more.stx_btime.tv_sec * 1000000000 + more.stx_btime.tv_nsec;
  if (VSI_ISDIR(status.st_mode)) return {status.st_ino, birth};
  return {status.st_ino, birth, status.st_size, status.st_mtime};
}

bool SourceFiles::unchanged() const {
  return (folder_.empty() || folder_ == current_folder()) &&
         std::ranges::all_of(files_,
                             [](const File& file) { return stamp_of(file.path) == file.stamp; });
}

void SourceFiles::refuse_if_replaced() const {
  for (const File& file : files_) {
    // One that is merely gone is either open already, or fails to open.
    const Stamp now = file.opened_late ? stamp_of(file.path) : Stamp();
    if (now.inode == 0 || (now.inode == file.stamp.inode && now.birth == file.stamp.birth))
      continue;
    throw Error(file.path + " has been replaced while it was being read; open the dataset anew");
  }
}

}  // namespace gpufilter::plugin
