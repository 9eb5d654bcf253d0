// Haralick's measures of the grey-level co-occurrence matrix.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>

#include "core/filters/declaration.h"
#include "core/text/text.h"

namespace gpufilter::filters {

inline constexpr Family kTexture{
    "texture", "Texture", "How the grey levels of neighbouring cells relate, for classifiers.",
    "\n[Texture, classes and noise](texture.md) has the measures' definitions.\n"};

inline constexpr OwnOption kTextureMeasure{
    .key = "measure",
    .label = "Measure",
    .help =
        "contrast, dissimilarity and homogeneity tell how much neighbours differ; asm and entropy "
        "how orderly they are. mean, variance and correlation are those of their levels.",
    .default_value = "contrast",
    .example = "entropy",
    .takes_list = true,
    .choices = "contrast, dissimilarity, homogeneity, asm, entropy, mean, variance, correlation"};

inline constexpr OwnOption kLevels{.key = "levels",
                                   .label = "Grey levels",
                                   .help = "How many equal steps the range of values is cut into.",
                                   .min = 2,
                                   .max = 256,
                                   .default_value = "32",
                                   .example = "64",
                                   .numbers = Numbers::whole};

inline constexpr OwnOption kLow{
    .key = "low",
    .label = "Low end of the range",
    .help =
        "Where the first level starts; lower values are in it too. For Byte it is 0 if not given. "
        "For other types the command and QGIS take the band's minimum.",
    .min = -1e300,
    .max = 1e300,
    .example = "0",
    .optional = true};

inline constexpr OwnOption kHigh{
    .key = "high",
    .label = "High end of the range",
    .help =
        "Where the last level ends; higher values are in it too. For Byte it is 256 if not given. "
        "For other types the command and QGIS take the band's maximum.",
    .min = kLow.min,
    .max = kLow.max,
    .example = "4000",
    .optional = true};

inline constexpr OwnOption kDistance{
    .key = "distance",
    .label = "Distance (cells)",
    .help = "How far apart the cells of a pair are, in rows, in columns or in both.",
    .min = 1,
    .max = 100,
    .default_value = "1",
    .example = "2",
    .numbers = Numbers::whole};

struct Texture {
  static constexpr Declaration kDeclared{
      .name = "texture",
      .family = &kTexture,
      .title = "Texture (GLCM)",
      .summary = "A measure of the grey-level co-occurrence matrix, averaged over four directions",
      .help =
          "Haralick's texture, which tells forest from field and town from bare ground. Several "
          "measures, or all, come from one pass as bands.",
      .tags = "glcm, haralick, co-occurrence, features, classification, homogeneity, contrast",
      .options = {&kTextureMeasure, &kLevels, &kLow, &kHigh, &kDistance},
      .window =
          WindowRule{.max_side = 101, .options = WindowOptions::rectangle, .default_extent = "7"},
      .centre = Centre::unused,
      .result = Quantity::ratio,
      .may_lack_result = true,
      .bound_to_cells = true};
  static constexpr Measure kMeasure = Measure::pairs;

  enum class Of : uint8_t {
    contrast,
    dissimilarity,
    homogeneity,
    second_moment,
    entropy,
    mean,
    variance,
    correlation
  };
  Of measure;

  static PlaneId plan(auto& planner) {
    const Encoding source = planner.encoding();
    if (source.type != DataType::uint8 && !(planner.given(kLow) && planner.given(kHigh))) {
      planner.refuse(
          "on " + std::string(name_of(source.type)) +
          " it needs low and high, the range of values to cut into levels, as in "
          "texture,low=0,high=4000; gdalinfo -mm shows a band's range, and gdal raster gpufilter "
          "finds it itself");
    }
    const double past_byte = source.offset + 256 * source.scale;
    const double low = planner.given(kLow).value_or(std::min(source.offset, past_byte));
    const double high = planner.given(kHigh).value_or(std::max(source.offset, past_byte));
    if (low >= high) {
      planner.refuse("low=" + format_number(low) +
                     " must be less than high=" + format_number(high));
    }
    const auto distance = static_cast<int>(planner.number(kDistance));
    if (distance >= std::max(planner.window().width, planner.window().height)) {
      planner.refuse("distance=" + std::to_string(distance) +
                     " leaves no pair of cells in the window; make size larger than distance");
    }
    return planner.pairs(Texture{static_cast<Of>(planner.number(kTextureMeasure))}, distance,
                         static_cast<int>(planner.number(kLevels)), low, high);
  }

  [[nodiscard]] unsigned needs() const {
    constexpr unsigned kMoments = 1U << kPairLevels | 1U << kPairSquaredLevels;
    constexpr std::array kByMeasure{1U << kPairSquaredGaps,
                                    1U << kPairGaps,
                                    1U << kPairNearness,
                                    1U << kPairShares,
                                    1U << kPairShares,
                                    1U << kPairLevels,
                                    kMoments,
                                    kMoments | 1U << kPairSquaredGaps};
    return kByMeasure.at(static_cast<size_t>(measure));
  }

  template <class Real>
  GPUFILTER_HD Real operator()(const Cooccurrence<Real>& matrix) const {
    const auto sum = [&](PairSum which) { return static_cast<Real>(matrix.sums[which]); };
    const Real pairs = sum(kPairCount);
    // The variance times (2·pairs)², exactly.
    const auto spread = [&] {
      const int64_t levels = matrix.sums[kPairLevels];
      return static_cast<Real>(
          2 * int64_t{matrix.sums[kPairCount]} * matrix.sums[kPairSquaredLevels] - levels * levels);
    };
    switch (measure) {
      case Of::contrast:
        return sum(kPairSquaredGaps) / pairs;
      case Of::dissimilarity:
        return sum(kPairGaps) / pairs;
      case Of::homogeneity:
        return sum(kPairNearness) * matrix.nearness_unit / pairs;
      case Of::second_moment:
        return matrix.squares / (4 * pairs * pairs);
      case Of::entropy:
        return matrix.information / (2 * pairs);
      case Of::mean:
        return sum(kPairLevels) / (2 * pairs);
      case Of::variance:
        return spread() / (4 * pairs * pairs);
      case Of::correlation:
        break;
    }
    return spread() == 0 ? 1 : 1 - 2 * pairs * sum(kPairSquaredGaps) / spread();
  }
};

}  // namespace gpufilter::filters
