// Dataset names of the form GPUFILTER:filter:source, taken apart and put together.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/text/stack.h"

namespace gpufilter {

struct DatasetName {
  /// In the order in which they run, so the innermost first. `source` links are left out.
  Chain chain;
  /// Whether the outermost link is `source`.
  bool pass_through = false;
  /// What follows the last link, byte for byte. Not empty, and not itself a GPUFILTER: name.
  std::string source;

  /// Throws Error for a bad filter, a missing source, or a name past the limits.
  [[nodiscard]] static DatasetName parse(std::string_view name);

  /// The canonical name; just `source` where there is no link at all.
  [[nodiscard]] std::string text() const;
};

/// `chain` run on any dataset name, after that name's own filters if it has some.
[[nodiscard]] DatasetName chained(std::span<const Stack> chain, std::string_view source);

/// Whether the name starts with `GPUFILTER:`, in any letter case.
[[nodiscard]] bool is_dataset_name(std::string_view name);

/// Where the source starts, after every complete link. Checks no filter and never throws.
[[nodiscard]] size_t source_offset(std::string_view name);

/// A GPUFILTER: name has no place for open options, but GDAL's vrt:// name within it has. Empty if
/// that can't hold these.
[[nodiscard]] std::optional<std::string> name_with_open_options(
    const std::string& name, const std::vector<std::string>& options);

}  // namespace gpufilter
