// What a chain of filters makes of a source's bands: plans, masks and alpha.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/plan/plan.h"
#include "core/text/filter_spec.h"

class GDALDataset;

namespace gpufilter::plugin {

/// Where a result band's GDAL mask comes from.
enum class MaskKind : uint8_t {
  implied,  ///< GDAL derives it from the nodata value or the alpha band
  shared,   ///< the first filtered band's, as all bands are valid in the same cells
  own
};

struct ResultBand {
  int source_band = 1;
  bool reads_mask = false;  ///< whether the source band's mask says more than nodata and alpha do
  std::vector<Filter> filters;
  Plan plan;
  MaskKind mask = MaskKind::implied;
  bool keeps_values = false;  ///< so palettes and class names still apply
  bool keeps_units = false;
};

struct ResultLayout {
  /// Stands in `order` for the alpha band, which is not filtered.
  static constexpr int kAlpha = -1;

  std::vector<ResultBand> bands;
  std::vector<int> order;  ///< for each band of the result, its index in `bands`, or kAlpha
  int source_alpha = 0;    ///< the source's alpha band, or 0
  bool same_validity = false;

  /// For as many filters, from the start of `chain`, as can run in one plan. Throws Error.
  [[nodiscard]] static ResultLayout make(GDALDataset& source, std::span<const FilterSpec> chain);

  /// How many filters of the chain this layout runs.
  [[nodiscard]] size_t length() const { return bands.front().filters.size(); }

  /// The stand-in on a source reduced to that size, unless it would measure something else.
  [[nodiscard]] std::optional<ResultLayout> scaled_to(Size size) const;
};

/// The number of the band that masks the others, or 0.
[[nodiscard]] int alpha_band_of(GDALDataset& dataset);

}  // namespace gpufilter::plugin
