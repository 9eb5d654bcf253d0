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
#include "gdal_plugin/support/source_names.h"
#include "gdal_plugin/support/string_list.h"

namespace gpufilter::plugin {
namespace {

namespace fs = std::filesystem;

/// A dataset name, cut around the path of its file.
struct NameParts {
  std::string before;
  std::string path;
  std::string after;
  bool rebased = false;  ///< whether GDAL can find the path relative to the output
  bool in_archive = false;
};

/// The file in a name such as NETCDF:"sst.nc":sst, or nothing.
std::string subdataset_path(const std::string& name) {
  const std::unique_ptr<GDALSubdatasetInfo> info(GDALGetSubdatasetInfo(name.c_str()));
  return info ? info->GetPathComponent() : "";
}

std::optional<NameParts> split(const std::string& name) {
  const std::string path = exists(name) ? name : file_in(name);
  if (path.empty() || path.find("://") != std::string::npos || !exists(path)) return std::nullopt;
  size_t start =
      path == name ? 0 : name.find(path, std::max(name.find(':'), SourceNames::offset_in(name)));
  if (start == std::string::npos) return std::nullopt;
  const size_t end = start + path.size();
  bool in_archive = false;
  for (const std::string_view archive : kArchivePrefixes) {
    if (!path.starts_with(archive)) continue;
    start += archive.size() + (path[archive.size()] == '{' ? 1 : 0);
    if (name.compare(start, 3, "vsi") == 0) return std::nullopt;
    in_archive = true;
  }
  return NameParts{name.substr(0, start), name.substr(start, end - start), name.substr(end),
                   !in_archive && (path == name || subdataset_path(name) == path), in_archive};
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

std::string absolute_name(const std::string& name) {
  const std::optional<NameParts> parts = split(name);
  return parts ? parts->before + absolute_path(parts->path).string() + parts->after : name;
}

std::optional<std::string> relative_name(const std::optional<NameParts>& parts,
                                         const fs::path& folder) {
  if (!parts || parts->in_archive) return std::nullopt;
  const auto relative = relative_path(absolute_path(parts->path), folder);
  if (!relative) return std::nullopt;
  // GDAL would take a first folder such as C: for a drive, and sst: for a driver's prefix. And it
  // would find a file called 2 in the filter, where no other letter case can hide it.
  const std::string path = relative->generic_string();
  const bool marked =
      path.find_first_of(":\\") != std::string::npos || CPLString(path).toupper() == to_lower(path);
  return parts->before + (marked ? "./" : "") + path + parts->after;
}

}  // namespace

DatasetName job_name(const OutputJob& job) {
  DatasetName name = chained(job.chain, job.input->GetDescription());
  if (job.with.empty()) return name;
  SourceNames names = SourceNames::parse(name.source);
  names.others.push_back(absolute_name(job.with));
  name.source = names.text();
  return name;
}

StoredSource stored_source(const OutputJob& job) {
  const std::string description = job.input->GetDescription();
  const GDALDriver* driver = job.input->GetDriver();
  if (description.empty() || (driver != nullptr && EQUAL(driver->GetDescription(), "MEM"))) {
    throw Error(
        "a VRT or GDALG file names its input, but this input exists only in memory; save it to a "
        "file first, or choose a format that holds pixels, such as GTiff or MEM");
  }

  StoredSource result{.name = job_name(job)};
  SourceNames names = SourceNames::parse(result.name.source);
  const std::optional<NameParts> parts = split(names.first);
  names.others = names.placed();
  for (std::string& other : names.others) other = absolute_name(other);
  names.first = absolute_name(names.first);
  result.name.source = result.stored = names.text();
  // A file behind a link can be opened from two folders.
  if (!parts || job.absolute_path || !parts->rebased || job.output.empty() ||
      behind_links(job.output) != job.output) {
    return result;
  }
  const auto first = relative_name(parts, absolute_path(job.output).parent_path());
  if (!first) return result;
  names.first = *first;
  for (std::string& other : names.others) {
    other = relative_name(split(other), absolute_path(parts->path).parent_path()).value_or(other);
  }
  result.stored = names.text();
  result.relative = true;
  return result;
}

StoredSource with_open_options(StoredSource source, const OutputJob& job) {
  const std::vector<std::string> options = strings_of(job.input->GetOpenOptions());
  if (options.empty()) return source;
  SourceNames names = SourceNames::parse(source.name.source);
  const auto name = name_with_open_options(names.first, options);
  if (!name) {
    throw Error(
        std::string(
            "a VRT can't hold open options with , or & in them, nor any for a name with ?; ") +
        (names.others.empty() ? "write a .gdalg.json instead"
                              : "nor can a .gdalg.json with a second raster"));
  }
  names.first = *name;
  source.stored = source.name.source = names.text();
  source.relative = false;
  return source;
}

}  // namespace gpufilter::plugin
