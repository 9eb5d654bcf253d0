// Follows each band of a source through a chain, in which stacks make several of one.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/plan/plan.h"
#include "core/text/stack.h"
#include "gdal_plugin/source/band_tile.h"

namespace gpufilter::plugin {

/// The way from one source band to one result band.
struct BandPath {
  struct Link {
    Filter filter;
    Encoding result;  ///< the filter's own, or the one that its stack shares
    /// The second input, all the dates, or the bands that a formula names. Null for one input.
    std::shared_ptr<const std::vector<BandPath>> others;
  };

  int source_band = 1;  ///< -1, -2 and so on stand for SourceHandles::others
  bool alpha = false;   ///< an alpha band passes no filter
  Masking masking;
  Encoding source;
  std::vector<Link> links;
  std::string name;
  std::optional<std::string> unit;       ///< unless it is still the source band's
  std::span<const Category> categories;  ///< of a filter, where the result is still one of them
  std::string text;                      ///< of its filters
  bool stacked = false;                  ///< whether one of them is part of a stack
  bool composite = false;  ///< whether a formula named bands, so that it stands for none of them

  [[nodiscard]] const Encoding& result() const {
    return links.empty() ? source : links.back().result;
  }
  /// Whether one of its filters takes all the bands together.
  [[nodiscard]] bool mixes_bands() const;
};

/// The bands of `input` that give the filter's results, in their order. Throws Error.
[[nodiscard]] std::vector<int> bands_filtered(const FilterSpec& filter, GDALDataset& input);

/// Without `bands`, unless that decides each band's result too.
[[nodiscard]] FilterSpec for_one_band(const FilterSpec& filter);

/// One for each band, with no filter yet.
[[nodiscard]] std::vector<BandPath> paths_from(GDALDataset& source);

/// The bands that `stack` makes of those that `paths` lead to, by the chain whose text is `before`.
/// Throws Error.
[[nodiscard]] std::vector<BandPath> extend(const std::vector<BandPath>& paths, const Stack& stack,
                                           const std::string& before, SourceHandles& handles);

/// The text of a chain, with one more link.
[[nodiscard]] std::string followed_by(const std::string& chain, const std::string& link);

/// Calls `visit` with the paths, and with all that their links refer to.
void for_each_path(std::span<const BandPath> paths,
                   const std::function<void(const BandPath&)>& visit);

/// With a result for each path that is not alpha's. Its sources have the bands' numbers. `adapt`,
/// if given, says what runs in each filter's place.
[[nodiscard]] Plan plan_of(const std::vector<BandPath>& paths, Size raster,
                           const std::function<Filter(const Filter&)>& adapt = {});

}  // namespace gpufilter::plugin
