// Reads and edits GDAL's XML trees, such as a VRT's. The QGIS provider shares this header, so it
// needs nothing else of the plugin's. Names match in any letter case, as they do in GDAL.
#pragma once

#include <cpl_conv.h>
#include <cpl_minixml.h>
#include <cpl_string.h>
#include <gdal_priv.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/system/error.h"

namespace gpufilter::plugin {

/// The child elements with that name; all of them if it is null.
inline std::vector<CPLXMLNode*> children(const CPLXMLNode* parent, const char* name) {
  std::vector<CPLXMLNode*> found;
  for (CPLXMLNode* node = parent->psChild; node != nullptr; node = node->psNext) {
    if (node->eType == CXT_Element && (name == nullptr || EQUAL(node->pszValue, name))) {
      found.push_back(node);
    }
  }
  return found;
}

/// The elements with that name at any depth, in the order of the text; all of them if it is null.
/// It doesn't look inside Metadata, which may hold any XML of the user's.
inline std::vector<CPLXMLNode*> descendants(const CPLXMLNode* root, const char* name) {
  std::vector<CPLXMLNode*> found;
  std::vector<CPLXMLNode*> pending;
  const auto enter = [&](const CPLXMLNode* parent) {
    const std::vector<CPLXMLNode*> inner = children(parent, nullptr);
    pending.insert(pending.end(), inner.rbegin(), inner.rend());
  };
  for (enter(root); !pending.empty();) {
    CPLXMLNode* node = pending.back();
    pending.pop_back();
    if (name == nullptr || EQUAL(node->pszValue, name)) found.push_back(node);
    if (!EQUAL(node->pszValue, "Metadata")) enter(node);
  }
  return found;
}

inline void remove_children(CPLXMLNode* parent, const char* name) {
  for (CPLXMLNode* node : children(parent, name)) {
    CPLRemoveXMLChild(parent, node);
    CPLDestroyXMLNode(node);
  }
}

/// Removes the elements with that name at any depth.
inline void remove_descendants(CPLXMLNode* root, const char* name) {
  remove_children(root, name);
  for (CPLXMLNode* child : children(root, nullptr)) remove_descendants(child, name);
}

/// The tree as XML text, with its values escaped.
inline std::string serialized(const CPLXMLNode* root) {
  return std::unique_ptr<char, decltype(&VSIFree)>(CPLSerializeXMLTree(root), VSIFree).get();
}

/// The start of the file being opened, or else its name, which may be a VRT's XML.
inline std::string_view text_of(const GDALOpenInfo& info) {
  return info.nHeaderBytes > 0 ? reinterpret_cast<const char*>(info.pabyHeader) : info.pszFilename;
}

/// The tree of an open VRT, as GDAL would write it. Throws Error for any other dataset.
inline CPLXMLTreeCloser tree_of_vrt(GDALDatasetH vrt) {
  const CSLConstList text = GDALGetMetadata(vrt, "xml:VRT");
  CPLXMLTreeCloser tree(text != nullptr ? CPLParseXMLString(text[0]) : nullptr);
  if (!tree) throw Error(std::string("can't read the XML of ") + GDALGetDescription(vrt));
  return tree;
}

/// An element of a VRT that names a dataset to read. It lives as long as its tree.
class SourceElement {
 public:
  explicit SourceElement(CPLXMLNode* node) : node_(node) {}

  [[nodiscard]] std::string name() const { return CPLGetXMLValue(node_, nullptr, ""); }

  /// Whether the path in the name starts from the VRT's folder.
  [[nodiscard]] bool is_relative() const {
    return CPLTestBool(CPLGetXMLValue(node_, "relativeToVRT", "0"));
  }

  void set(const std::string& name, bool relative) {
    CPLSetXMLValue(node_, "#relativeToVRT", relative ? "1" : "0");
    CPLSetXMLValue(node_, "", name.c_str());
  }

 private:
  CPLXMLNode* node_;
};

/// All of a VRT's sources: those of its bands, masks and overviews, and that of a warp.
inline std::vector<SourceElement> source_elements(const CPLXMLNode* root) {
  std::vector<SourceElement> sources;
  for (CPLXMLNode* node : descendants(root, nullptr)) {
    if (EQUAL(node->pszValue, "SourceFilename") || EQUAL(node->pszValue, "SourceDataset")) {
      sources.emplace_back(node);
    }
  }
  return sources;
}

}  // namespace gpufilter::plugin
