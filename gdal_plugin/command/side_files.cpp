#include "gdal_plugin/command/side_files.h"

#include <gdal_priv.h>

#include <algorithm>
#include <optional>
#include <vector>

#include "core/system/error.h"
#include "gdal_plugin/support/compatibility.h"
#include "gdal_plugin/support/errors.h"
#include "gdal_plugin/support/paths.h"
#include "gdal_plugin/support/string_list.h"

namespace gpufilter::plugin {
namespace {

/// For a file in the dataset's own folder.
bool reads(const std::string& name, const std::string& file) {
  const CapturedErrors quiet;
  const GDALDatasetUniquePtr dataset(GDALDataset::Open(name.c_str()));
  if (!dataset) return false;
  const std::vector<std::string> files = strings_of(CPLStringList(dataset->GetFileList()).List());
  return std::ranges::any_of(files, [&](const std::string& own) {
    return std::string_view(CPLGetFilename(own.c_str())) == CPLGetFilename(file.c_str());
  });
}

std::string with_extension(const std::string& file, const std::string& extension) {
  return CPLResetExtensionSafe(file.c_str(), extension.c_str());
}

std::string world_extension(const std::string& file) {
  const std::string extension = CPLGetExtensionSafe(file.c_str());
  return extension.size() < 2 ? "wld" : std::string{extension.front(), extension.back(), 'w'};
}

/// out.tif.ovr can only be the output's. With no extension, out.hdr may be any out.*'s.
bool is_surely_its_own(const std::string& file, const std::string& output) {
  return !CPLGetExtensionSafe(output.c_str()).empty() && file.starts_with(output);
}

/// Another dataset that reads `file`, or would once it is written. Names such as scene.hdr serve
/// any scene.* that lies there.
std::optional<std::string> other_owner(const std::string& file, const std::string& output) {
  if (file == output) return std::nullopt;
  // GDAL prefers scene.dat.hdr to scene.hdr, so even a new one would take scene.dat over.
  if (file.ends_with(".hdr")) {
    std::string named = file.substr(0, file.rfind('.'));
    if (named != output && exists(named) && !is_folder(named)) return named;
  }
  if (!exists(file)) return std::nullopt;
  const std::string stem = CPLGetBasenameSafe(file.c_str());
  for (const char* name : CPLStringList(VSIReadDir(CPLGetDirnameSafe(file.c_str()).c_str()))) {
    std::string sibling = beside(file, name);
    if (CPLGetBasenameSafe(name) != stem || sibling == file || sibling == output) continue;
    // The output's own side files may open as datasets too.
    const bool uses =
        file == with_extension(sibling, world_extension(sibling)) || reads(sibling, file);
    if (uses && !reads(output, sibling)) return sibling;
  }
  return std::nullopt;
}

}  // namespace

// The old dataset's own list of files can't stand in for this: it holds sources and metadata that
// a whole scene shares, and lacks a world file that the dataset has no need of.
std::set<std::string> old_side_files(const std::string& output) {
  const std::string extension = CPLGetExtensionSafe(output.c_str());
  std::set<std::string> files;
  for (const char* suffix : {".aux.xml", ".aux", ".AUX", ".ovr", ".OVR", ".msk", ".MSK",
                             ".ovr.aux.xml", ".ovr.ovr", ".msk.ovr", ".vat.dbf", ".vat.cpg"}) {
    const std::string file = output + suffix;
    if (exists(file) && (is_surely_its_own(file, output) || !other_owner(file, output))) {
      files.insert(file);
    }
  }
  if (!exists(output) || extension.size() < 2) return files;

  const auto take = [&](const std::string& own_extension, bool only_if_read) {
    const std::string file = with_extension(output, own_extension);
    if (file == output || !exists(file) || (only_if_read && !reads(output, file))) return;
    if (!other_owner(file, output)) files.insert(file);
  };
  take(world_extension(output), false);
  take(extension + 'w', false);
  take(extension + ".hdr", true);
  for (const char* shared : {"wld", "prj", "stx", "ige", "aux", "rrd", "RPB", "rpb"})
    take(shared, true);
  return files;
}

void check_side_file(const std::string& file, const std::string& output, bool overwrite) {
  if (is_surely_its_own(file, output)) return;
  if (const auto owner = other_owner(file, output)) {
    throw Error("won't write " + file + ", which belongs to " + *owner +
                "; choose another name for the output");
  }
  if (!overwrite && exists(file)) refuse_existing(file);
}

void refuse_existing(const std::string& path) {
  throw Error(path + " already exists; give --overwrite to replace it");
}

}  // namespace gpufilter::plugin
