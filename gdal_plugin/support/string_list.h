// GDAL's null-terminated lists of strings, as ranges.
#pragma once

#include <cpl_string.h>

#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace gpufilter::plugin {

[[nodiscard]] inline std::span<const char* const> items_of(CSLConstList list) {
  return {list, static_cast<size_t>(CSLCount(list))};
}

[[nodiscard]] inline std::vector<std::string> strings_of(CSLConstList list) {
  const auto items = items_of(list);
  return {items.begin(), items.end()};
}

[[nodiscard]] inline CPLStringList list_of(std::span<const std::string> strings) {
  CPLStringList list;
  for (const std::string& text : strings) list.AddString(text.c_str());
  return list;
}

/// The two sides of `key=value`.
[[nodiscard]] inline std::pair<std::string, std::string> split_item(std::string_view item) {
  const size_t equals = item.find('=');
  return {std::string(item.substr(0, equals)),
          std::string(equals == std::string_view::npos ? "" : item.substr(equals + 1))};
}

}  // namespace gpufilter::plugin
