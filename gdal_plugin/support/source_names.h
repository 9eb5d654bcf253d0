// The source in a GPUFILTER: name, and the other rasters that may stand before it, as in
// WITH:"guide.tif":in.tif. The QGIS provider shares this header.
#pragma once

#include <cpl_conv.h>
#include <gdal_priv.h>
#include <gdalsubdatasetinfo.h>

#include <format>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/text/dataset_name.h"
#include "core/text/text.h"
#include "gdal_plugin/support/compatibility.h"

namespace gpufilter::plugin {

/// Our driver finds the file in more kinds of name than GDAL does, such as vrt://in.tif?bands=1.
inline std::string as_ours(const std::string& name) {
  return DatasetName{.pass_through = true, .source = name}.text();
}

/// The file that a name of any kind holds; empty if it has none.
inline std::string file_in(const std::string& name) {
  const std::unique_ptr<GDALSubdatasetInfo> info(GDALGetSubdatasetInfo(as_ours(name).c_str()));
  return info ? info->GetPathComponent() : "";
}

/// The name, with its file's path taken from `folder` if that is relative.
inline std::string from_folder(const std::string& folder, const std::string& name) {
  const std::string file = file_in(name);
  const bool is_path = file.find(':') == std::string::npos || file.starts_with("./");
  if (folder.empty() || file.empty() || !is_path) return name;
  return relative_to(folder, as_ours(name)).substr(as_ours("").size());
}

struct SourceNames {
  std::string links;  ///< the GPUFILTER:filter: parts at the start
  /// A relative path starts from the folder of `first`, since GDAL moves only one path of a name.
  std::vector<std::string> others;
  std::string first;

  [[nodiscard]] static SourceNames parse(std::string_view name) {
    SourceNames names{std::string(name.substr(0, source_offset(name)))};
    name.remove_prefix(names.links.size());
    for (size_t end = 0; starts_ignoring_case(name, kOpening) &&
                         (end = name.find(kClosing, kOpening.size())) != std::string_view::npos;
         name.remove_prefix(end + kClosing.size())) {
      names.others.push_back(decoded(name.substr(kOpening.size(), end - kOpening.size())));
    }
    names.first = name;
    return names;
  }

  /// Where the innermost source starts, after all links and other rasters.
  [[nodiscard]] static size_t offset_in(std::string_view name) {
    const size_t rest = parse(name).first.size();
    const size_t offset = name.size() - rest;
    return offset == 0 ? 0 : offset + offset_in(name.substr(offset));
  }

  /// The others' names hold `%`, `"` and the characters of `also_encoded` as %XX.
  [[nodiscard]] std::string text(std::string_view also_encoded = {}) const {
    std::string name = links;
    for (const std::string& other : others) {
      name += kOpening;
      for (const char c : other) {
        const bool plain = c != '%' && c != '"' && also_encoded.find(c) == std::string_view::npos;
        name += plain ? std::string(1, c) : std::format("%{:02X}", static_cast<unsigned char>(c));
      }
      name += kClosing;
    }
    return name + first;
  }

  /// The others, as GDAL can open them.
  [[nodiscard]] std::vector<std::string> placed() const {
    std::vector<std::string> names = others;
    for (std::string& name : names)
      name = from_folder(CPLGetPathSafe(file_in(first).c_str()), name);
    return names;
  }

 private:
  static constexpr std::string_view kOpening = "WITH:\"";
  static constexpr std::string_view kClosing = "\":";

  static std::string decoded(std::string_view text) {
    // GDAL would take a + for a space.
    const std::unique_ptr<char, decltype(&VSIFree)> plain(
        CPLUnescapeString(CPLString(std::string(text)).replaceAll('+', "%2B").c_str(), nullptr,
                          CPLES_URL),
        VSIFree);
    return plain.get();
  }
};

/// A name that GDAL opens, for the source of a DatasetName.
inline std::string openable(const std::string& source) {
  return SourceNames::parse(source).others.empty() ? source : as_ours(source);
}

}  // namespace gpufilter::plugin
