// Finds elements in GDAL's XML trees.
#pragma once

#include <cpl_minixml.h>

#include <vector>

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

/// The elements with that name at any depth.
inline std::vector<CPLXMLNode*> descendants(const CPLXMLNode* root, const char* name) {
  std::vector<CPLXMLNode*> found;
  for (std::vector pending = children(root, nullptr); !pending.empty();) {
    CPLXMLNode* node = pending.back();
    pending.pop_back();
    if (EQUAL(node->pszValue, name)) found.push_back(node);
    for (CPLXMLNode* child : children(node, nullptr)) pending.push_back(child);
  }
  return found;
}

inline void remove_children(CPLXMLNode* parent, const char* name) {
  for (CPLXMLNode* node : children(parent, name)) {
    CPLRemoveXMLChild(parent, node);
    CPLDestroyXMLNode(node);
  }
}

}  // namespace gpufilter::plugin
