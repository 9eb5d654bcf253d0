// What a chain of filters makes of a source's bands: their plan, masks and alpha.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "gdal_plugin/dataset/band_paths.h"

namespace gpufilter::plugin {

/// Where a result band's GDAL mask comes from.
enum class MaskKind : uint8_t {
  implied,  ///< GDAL derives it from the nodata value or the alpha band
  shared,   ///< the first filtered band's, as all bands are valid in the same cells
  own
};

/// A band that the plan reads.
struct SourceBand {
  Masking masking;
  bool is_intensity = false;  ///< whether a speckle filter takes its values for that
};

struct ResultBand {
  BandPath path;
  std::set<int> source_bands;  ///< all that it is made from
  Plan plan;                   ///< for this band alone
  int group = 0;               ///< an index in ResultLayout::groups
  MaskKind mask = MaskKind::implied;
  bool keeps_values = false;  ///< so palettes and class names still apply
};

struct ResultLayout {
  /// Stands in `order` for the alpha band, which is not filtered.
  static constexpr int kAlpha = -1;

  Plan plan;  ///< with a result for each of `bands`
  std::vector<ResultBand> bands;
  std::map<int, SourceBand> sources;  ///< by BandPath::source_band
  /// Indices in `bands` that are best computed together, as they have the same source bands.
  std::vector<std::vector<int>> groups;
  std::vector<int> order;  ///< for each band of the result, its index in `bands`, or kAlpha
  int source_alpha = 0;    ///< the source's alpha band, or 0
  bool same_validity = false;
  std::string text;           ///< of the whole chain so far
  std::optional<Filter> cut;  ///< one whose windows are cut to its limit near a pole

  /// For as many links, from the start of `chain`, as can run in one plan. `earlier` is the layout
  /// of a source that is the start of the same chain. Throws Error.
  [[nodiscard]] static ResultLayout make(SourceHandles& handles, std::span<const Stack> chain,
                                         const ResultLayout* earlier);

  /// How many links of the chain it runs.
  [[nodiscard]] size_t length() const { return bands.front().path.links.size(); }

  /// The stand-in on a source reduced to that size, unless it would measure something else.
  [[nodiscard]] std::optional<ResultLayout> scaled_to(Size size) const;
};

}  // namespace gpufilter::plugin
