// Follows each band of a source through a chain, in which stacks make several of one.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/plan/plan.h"
#include "core/text/stack.h"

class GDALDataset;

namespace gpufilter::plugin {

/// The way from one source band to one result band.
struct BandPath {
  struct Link {
    Filter filter;
    Encoding result;  ///< the filter's own, or the one that its stack shares
  };

  int source_band = 1;
  bool alpha = false;       ///< an alpha band passes no filter
  bool reads_mask = false;  ///< whether the source band's mask says more than nodata and alpha do
  Encoding source;
  std::vector<Link> links;
  std::string name;
  std::optional<std::string> unit;       ///< unless it is still the source band's
  std::span<const Category> categories;  ///< of a filter, where the result is still one of them
  std::string text;                      ///< of its filters
  bool stacked = false;                  ///< whether one of them is part of a stack

  [[nodiscard]] const Encoding& result() const {
    return links.empty() ? source : links.back().result;
  }
};

/// The number of the band that masks the others, or 0.
[[nodiscard]] int alpha_band_of(GDALDataset& dataset);

/// One for each band, with no filter yet.
[[nodiscard]] std::vector<BandPath> paths_from(GDALDataset& source);

/// The bands that `stack` makes of those that `paths` lead to. Throws Error.
[[nodiscard]] std::vector<BandPath> extend(const std::vector<BandPath>& paths, const Stack& stack,
                                           GDALDataset& source);

/// With a result for each path that is not alpha's. Its sources have the bands' numbers.
[[nodiscard]] Plan plan_of(const std::vector<BandPath>& paths, Size raster);

}  // namespace gpufilter::plugin
