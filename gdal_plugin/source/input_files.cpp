// The files that a dataset reads, however indirectly.
#include "gdal_plugin/source/input_files.h"

#include <cpl_json.h>
#include <gdal_priv.h>
#include <ogrsf_frmts.h>
#include <vrtdataset.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <utility>

#include "core/text/dataset_name.h"
#include "gdal_plugin/source/source_path.h"
#include "gdal_plugin/support/compatibility.h"
#include "gdal_plugin/support/errors.h"
#include "gdal_plugin/support/paths.h"
#include "gdal_plugin/support/source_names.h"
#include "gdal_plugin/support/xml.h"

namespace gpufilter::plugin {
namespace {

/// Past GDAL's own limit on nested datasets. It ends a cycle whose paths grow at every turn.
constexpr int kDeepest = 100;

/// The driver of a file that is made of other rasters; empty for any other.
std::string virtual_format(const std::string& name) {
  constexpr std::array<const char*, 4> kFormats{"VRT", "GDALG", "GTI", nullptr};
  GDALDriverH driver = GDALIdentifyDriverEx(name.c_str(), GDAL_OF_RASTER, kFormats.data(), nullptr);
  return driver != nullptr ? GDALGetDescription(driver) : "";
}

/// Opening each tile of a mosaic would take long, so plain files are taken to be only themselves.
bool may_have_sources(const std::string& name) {
  if (!VSIIsLocal(name.c_str())) return false;
  if (!exists(name)) {
    return name.find(':') != std::string::npos && !name.starts_with("http");  // a subdataset, say
  }
  return !virtual_format(name).empty();
}

std::string from_folder_of(const std::string& file, const char* name) {
  return relative_to(CPLGetPathSafe(file.c_str()), name);
}

/// The path within a name such as ZARR:"store.zarr":/array or /vsizip/{tiles.zip}/tile.tif.
std::filesystem::path path_within(std::string name) {
  if (const size_t quote = name.find(":\""); quote != std::string::npos) {
    name = name.substr(quote + 2, name.find('"', quote + 2) - quote - 2);
  }
  if (name.starts_with("/vsisubfile/")) name.erase(0, name.find(',') + 1);
  if (const size_t key = name.find("file=");
      name.starts_with("/vsicached?") && key != std::string::npos) {
    name = name.substr(key + 5, name.find('&', key) - key - 5);
  }
  for (const std::string_view archive : kArchivePrefixes) {
    if (!name.starts_with(archive)) continue;
    name.erase(0, archive.size());
    return name.starts_with('{') ? name.substr(1, name.find('}') - 1) : name;
  }
  return name;
}

}  // namespace

InputFiles::InputFiles(GDALDataset& dataset, size_t most) : most_(most) {
  const CapturedErrors quiet;  // a source that doesn't open is reported when it is read
  add(dataset);
}

void InputFiles::add_quietly(const std::string& name) {
  const CapturedErrors quiet;
  // Opened, since only its driver knows a format's side files.
  const GDALDatasetUniquePtr dataset(GDALDataset::Open(name.c_str(), GDAL_OF_RASTER));
  if (dataset) add(*dataset);
}

bool InputFiles::holds(const std::string& path) const {
  namespace fs = std::filesystem;
  return std::ranges::any_of(names_, [&](const std::string& name) {
    std::error_code not_on_disk;
    if (fs::path(name).lexically_normal() == fs::path(path).lexically_normal()) return true;
    for (fs::path file = path_within(name); file.has_relative_path(); file = file.parent_path()) {
      if (fs::equivalent(file, path, not_on_disk)) return true;
    }
    return false;
  });
}

std::set<std::string> InputFiles::local_files() const {
  std::set<std::string> files;
  for (const std::string& name : names_) {
    const std::filesystem::path within = path_within(name);
    if (!VSIIsLocal(within.c_str()) || name.find("/vsistdin") != std::string::npos) continue;
    std::filesystem::path file = within;
    while (file.has_relative_path() && !exists(file)) file = file.parent_path();
    if (file.has_relative_path() && (file == within || !is_folder(file))) files.insert(file);
  }
  return files;
}

void InputFiles::add(GDALDataset& dataset) {
  const std::string name = dataset.GetDescription();
  const std::string format = dataset.GetDriverName();
  if (format == "MEM") return;
  names_.insert(name);
  const bool is_vrt = dynamic_cast<VRTDataset*>(&dataset) != nullptr;
  if (is_vrt || format == "GDALG" || format == "GTI") {
    is_virtual_ = true;
  } else if (!filtered_ && !is_dataset_name(name)) {
    unfiltered_.push_back(name);
  }
  if (is_dataset_name(name)) add(name);
  if (is_vrt) add_sources_of_vrt(dataset);
  if (format == "GDALG") add_sources_of_gdalg(name);
  if (format == "GTI") add_tiles_of_index(name);
  if (!VSIIsLocal(name.c_str())) return;
  // A VRT's own list would look for each of its sources again.
  const CPLStringList files(is_vrt ? dataset.GDALDataset::GetFileList() : dataset.GetFileList());
  for (const char* file : files) add(file);
}

void InputFiles::add(const std::string& name) {
  const SourceNames names = SourceNames::parse(name);
  for (const std::string& other : names.placed()) add(as_ours(other));
  const std::string& source = names.first;
  if (source != name && is_dataset_name(source)) return add(source);
  if (names_.size() >= most_ || !names_.insert(source).second || depth_ >= kDeepest) return;
  const bool outer = std::exchange(filtered_, filtered_ || source != name);
  ++depth_;
  if (!may_have_sources(source)) {
    if (!filtered_ && (!VSIIsLocal(source.c_str()) || exists(source)))
      unfiltered_.push_back(source);
  } else if (virtual_format(source) == "GDALG") {
    add_sources_of_gdalg(source);  // opening it would run its command
  } else if (const GDALDatasetUniquePtr dataset{
                 GDALDataset::Open(source.c_str(), GDAL_OF_RASTER)}) {
    add(*dataset);
  }
  --depth_;
  filtered_ = outer;
}

void InputFiles::add_sources_of_vrt(GDALDataset& vrt) {
  const CSLConstList xml = vrt.GetMetadata("xml:VRT");
  const CPLXMLTreeCloser tree(xml != nullptr ? CPLParseXMLString(xml[0]) : nullptr);
  if (!tree) return;
  for (const CPLXMLNode* node : descendants(tree.get(), "PixelFunctionLanguage")) {
    run_python_ = run_python_ || EQUAL(CPLGetXMLValue(node, nullptr, ""), "Python");
  }
  for (const SourceElement& source : source_elements(tree.get())) {
    const std::string name = source.name();
    add(source.is_relative() ? from_folder_of(vrt.GetDescription(), name.c_str()) : name);
  }
}

/// Any word of the command line may be an input, a pattern, or a file that lists some.
void InputFiles::add_sources_of_gdalg(const std::string& path) {
  CPLJSONDocument document;
  if (!document.Load(path)) return;
  const bool relative = document.GetRoot().GetBool("relative_paths_relative_to_this_file", true);
  const CPLStringList words(
      CSLTokenizeString(document.GetRoot().GetString("command_line").c_str()));
  const auto placed = [&](const char* name) {
    return relative ? from_folder_of(path, name) : name;
  };
  const auto add_word = [&](const std::string& word) {
    add(placed(word.c_str()));
    if (word.starts_with('@')) {
      const CPLStringList lines(CSLLoad(placed(word.c_str() + 1).c_str()));
      for (const char* line : lines) add(placed(line));
    } else if (word.find_first_of("*?[") != std::string::npos &&
               VSIIsLocal(placed(word.c_str()).c_str())) {
      const CPLStringList matches(VSIGlob(placed(word.c_str()).c_str(), nullptr, nullptr, nullptr));
      for (const char* match : matches) add(match);
    }
  };
  bool is_filter = false;
  for (std::string word : words) {
    // A formula such as c*c is no pattern.
    if (std::exchange(is_filter, word == "--filter") || word.starts_with("--filter=")) continue;
    // As in --input=A=in.tif, though a file's name may hold the sign too.
    add_word(word);
    while (word.find('=') != std::string::npos) add_word(word.erase(0, word.find('=') + 1));
  }
}

/// An index's own list of files lacks its tiles. Any text in its table may name one.
void InputFiles::add_tiles_of_index(const std::string& name) {
  std::string path = name.starts_with("GTI:") ? name.substr(4) : name;
  const bool is_xml = EQUAL(CPLGetExtensionSafe(path.c_str()).c_str(), "gti");
  if (const CPLXMLTreeCloser tree(is_xml ? CPLParseXMLFile(path.c_str()) : nullptr); tree) {
    path =
        from_folder_of(path, CPLGetXMLValue(tree.get(), "=GDALTileIndexDataset.IndexDataset", ""));
  }
  names_.insert(path);
  const GDALDatasetUniquePtr index(GDALDataset::Open(path.c_str(), GDAL_OF_VECTOR));
  if (!index) return;
  for (OGRLayer* layer : index->GetLayers()) {
    for (const auto& feature : layer) {
      if (names_.size() >= most_) return;
      for (const auto& field : *feature) {
        if (field.GetType() != OFTString) continue;
        const char* text = field.GetAsString();
        for (const std::string& tile : {std::string(text), from_folder_of(path, text)}) {
          // Other text, such as an address, is not to be opened.
          if (VSIIsLocal(tile.c_str()) && exists(tile)) add(tile);
          names_.insert(tile);
        }
      }
    }
  }
}

}  // namespace gpufilter::plugin
