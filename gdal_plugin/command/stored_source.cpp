// How a virtual output names its input, so that it opens from any folder.
#include "gdal_plugin/command/stored_source.h"

#include <gdal_priv.h>
#include <gdalsubdatasetinfo.h>

#include <algorithm>
#include <filesystem>
#include <memory>
#include <optional>

#include "core/system/error.h"
#include "gdal_plugin/source/source_path.h"
#include "gdal_plugin/support/paths.h"

namespace gpufilter::plugin {
namespace {

namespace fs = std::filesystem;

/// A dataset name, cut around the path of its file.
struct NameParts {
  std::string before;
  std::string path;
  std::string after;
  bool rebased = false;  ///< whether GDAL can find the path relative to the output
};

/// The file in a name such as NETCDF:"sst.nc":sst, or nothing.
std::string subdataset_path(const std::string& name) {
  const std::unique_ptr<GDALSubdatasetInfo> info(GDALGetSubdatasetInfo(name.c_str()));
  return info ? info->GetPathComponent() : "";
}

std::optional<NameParts> split(const std::string& name) {
  // The driver finds the file in more kinds of name than GDAL does, such as vrt://in.tif?bands=1.
  const std::string path =
      exists(name) ? name
                   : subdataset_path(DatasetName{.pass_through = true, .source = name}.text());
  if (path.empty() || path.find("://") != std::string::npos || !exists(path)) return std::nullopt;
  size_t start = path == name ? 0 : name.find(path, name.find(':'));
  if (start == std::string::npos) return std::nullopt;
  const size_t end = start + path.size();
  bool rebased = path == name || subdataset_path(name) == path;
  for (const std::string_view archive : kArchivePrefixes) {
    if (!path.starts_with(archive)) continue;
    start += archive.size() + (path[archive.size()] == '{' ? 1 : 0);
    if (name.compare(start, 3, "vsi") == 0) return std::nullopt;
    rebased = false;
  }
  return NameParts{name.substr(0, start), name.substr(start, end - start), name.substr(end),
                   rebased};
}

/// Keeps links as they are, unless a `..` steps out of one.
fs::path absolute_path(const fs::path& path) {
  fs::path full = fs::absolute(path);
  if (path.string().starts_with("/vsi")) return full;
  if (std::ranges::count(full, fs::path("..")) == 0) return full.lexically_normal();
  return fs::weakly_canonical(full.parent_path()) / full.filename();
}

std::optional<fs::path> relative_path(const fs::path& file, const fs::path& folder) {
  fs::path relative = file.lexically_relative(folder);
  if (relative.empty()) return std::nullopt;
  if (*relative.begin() != "..") return relative;
  // GDAL resolves `..` by cutting names short in some places and by the file system in others.
  const bool unambiguous =
      !folder.string().starts_with("/vsi") && fs::weakly_canonical(folder) == folder;
  const bool share_a_folder = folder.has_relative_path() &&
                              *file.relative_path().begin() == *folder.relative_path().begin();
  return unambiguous && share_a_folder ? std::optional(relative) : std::nullopt;
}

}  // namespace

StoredSource stored_source(const OutputJob& job) {
  const std::string description = job.input->GetDescription();
  const GDALDriver* driver = job.input->GetDriver();
  if (description.empty() || (driver != nullptr && EQUAL(driver->GetDescription(), "MEM"))) {
    throw Error(
        "a VRT or GDALG file names its input, but this input exists only in memory; save it to a "
        "file first, or choose a format that holds pixels, such as GTiff or MEM");
  }

  StoredSource result{.name = chained(job.chain, description)};
  result.stored = result.name.source;
  const std::optional<NameParts> parts = split(result.name.source);
  if (!parts) return result;

  const fs::path file = absolute_path(parts->path);
  result.name.source = result.stored = parts->before + file.string() + parts->after;
  // A file behind a link can be opened from two folders.
  if (job.absolute_path || !parts->rebased || job.output.empty() ||
      behind_links(job.output) != job.output) {
    return result;
  }
  if (const auto relative = relative_path(file, absolute_path(job.output).parent_path())) {
    // GDAL would take a first folder such as C: for a drive, and sst: for a driver's prefix.
    const bool marked = relative->generic_string().find_first_of(":\\") != std::string::npos;
    result.stored =
        parts->before + (marked ? "./" : "") + relative->generic_string() + parts->after;
    result.relative = true;
  }
  return result;
}

}  // namespace gpufilter::plugin
