// Haralick's measures of the grey-level co-occurrence matrix.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <type_traits>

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

namespace glcm {

/// For a measure that reads those sums.
template <PairSum... Sums>
struct Reads {
  static constexpr Measure kMeasure = Measure::pairs;
  static constexpr unsigned kNeeds = ((1U << Sums) | ...);
};

/// The mean of one term over the pairs.
template <PairSum Sum>
struct MeanTerm : Reads<Sum> {
  template <class Real>
  GPUFILTER_HD Real operator()(const Cooccurrence<Real>& matrix) const {
    return matrix.sum(Sum) / matrix.sum(kPairCount);
  }
};

struct Homogeneity : MeanTerm<kPairNearness> {
  template <class Real>
  GPUFILTER_HD Real operator()(const Cooccurrence<Real>& matrix) const {
    return MeanTerm::operator()(matrix) * matrix.nearness_unit;
  }
};

struct SecondMoment : Reads<kPairShares> {
  template <class Real>
  GPUFILTER_HD Real operator()(const Cooccurrence<Real>& matrix) const {
    return matrix.squares / (matrix.total() * matrix.total());
  }
};

struct Entropy : Reads<kPairShares> {
  template <class Real>
  GPUFILTER_HD Real operator()(const Cooccurrence<Real>& matrix) const {
    return matrix.information / matrix.total();
  }
};

struct Mean : Reads<kPairLevels> {
  template <class Real>
  GPUFILTER_HD Real operator()(const Cooccurrence<Real>& matrix) const {
    return matrix.sum(kPairLevels) / matrix.total();
  }
};

/// The variance of the levels times the square of the matrix's total, without cancellation.
template <class Real>
GPUFILTER_HD Real spread(const Cooccurrence<Real>& matrix) {
  using Exact = std::conditional_t<sizeof(Real) == sizeof(double), double, int64_t>;
  const auto sum = [&](PairSum which) { return matrix.template sum<Exact>(which); };
  return static_cast<Real>(2 * sum(kPairCount) * sum(kPairSquaredLevels) -
                           sum(kPairLevels) * sum(kPairLevels));
}

struct Variance : Reads<kPairLevels, kPairSquaredLevels> {
  template <class Real>
  GPUFILTER_HD Real operator()(const Cooccurrence<Real>& matrix) const {
    return spread(matrix) / (matrix.total() * matrix.total());
  }
};

/// The contrast is twice the variance times 1 minus this.
struct Correlation : Reads<kPairLevels, kPairSquaredLevels, kPairSquaredGaps> {
  template <class Real>
  GPUFILTER_HD Real operator()(const Cooccurrence<Real>& matrix) const {
    // A spread is a whole number, and where it is 0 so are the gaps.
    return 1 - matrix.total() * matrix.sum(kPairSquaredGaps) / std::max<Real>(spread(matrix), 1);
  }
};

}  // namespace glcm

/// In the order of the option's choices.
inline constexpr FilterList<glcm::MeanTerm<kPairSquaredGaps>, glcm::MeanTerm<kPairGaps>,
                            glcm::Homogeneity, glcm::SecondMoment, glcm::Entropy, glcm::Mean,
                            glcm::Variance, glcm::Correlation>
    kTextureMeasures;

struct Texture {
  static constexpr Declaration kDeclared{
      .name = "texture",
      .family = &kTexture,
      .title = "Texture (GLCM)",
      .summary = "A measure of the grey-level co-occurrence matrix, averaged over four directions",
      .help =
          "Haralick's texture, which tells forest from field and town from bare ground. Several "
          "measures, or all, come from one pass as bands.",
      .tags =
          "glcm, haralick, co-occurrence, features, classification, homogeneity, contrast, gray "
          "level, grey level, cooccurrence, dissimilarity",
      .options = {&kTextureMeasure, &kLevels, &kLow, &kHigh, &kDistance},
      .window =
          WindowRule{.max_side = 101, .options = WindowOptions::rectangle, .default_extent = "7"},
      .centre = Centre::unused,
      .result = Quantity::ratio,
      .gaps = Gaps::by_layout,
      .bound_to_cells = true};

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
    return planner.pairs(kTextureMeasures, planner.number(kTextureMeasure),
                         {distance, static_cast<int>(planner.number(kLevels)), low, high});
  }
};

}  // namespace gpufilter::filters
