// Order statistics.
#pragma once

#include "core/filters/declaration.h"

namespace gpufilter::filters {

inline constexpr Family kRank{"rank", "Median and rank",
                              "Order statistics, which ignore outliers and keep edges sharp."};

struct Median {
  static constexpr Declaration kDeclared{
      .name = "median",
      .family = &kRank,
      .title = "Median",
      .summary = "The middle value of the window",
      .help =
          "Removes spikes, dropouts and salt-and-pepper noise while keeping edges sharp. "
          "With an even number of valid cells it is the mean of the middle two.",
      .tags = "smooth, denoise, despeckle, spike, outlier, noise, salt and pepper",
      .window = kSmallWindow,
      .centre = Centre::unused,
      .result = Quantity::source_value};

  static PlaneId plan(auto& planner) { return planner.percentile(50); }
};

inline constexpr OwnOption kQ{
    .key = "q",
    .label = "Percentile",
    .help = "The percentile: 0 is the minimum, 50 the median and 100 the maximum.",
    .max = 100,
    .example = "90",
    .takes_list = true};

struct Percentile {
  static constexpr Declaration kDeclared{
      .name = "percentile",
      .family = &kRank,
      .title = "Percentile",
      .summary = "The value at a percentile of the window",
      .help =
          "A minimum or maximum that outliers can't sway: a low percentile of a surface "
          "model follows the ground, a high one the canopy. It interpolates linearly at "
          "rank q/100 * (n - 1).",
      .tags = "quantile, quartile, rank",
      .options = {&kQ},
      .window = kSmallWindow,
      .centre = Centre::unused,
      .result = Quantity::source_value};

  static PlaneId plan(auto& planner) { return planner.percentile(planner.number(kQ)); }
};

struct Min {
  static constexpr Declaration kDeclared{
      .name = "min",
      .alias = "erode",
      .family = &kRank,
      .title = "Minimum (erode)",
      .summary = "The smallest value in the window",
      .help = "Finds the lowest ground nearby, or shrinks the bright areas of a mask.",
      .tags = "minimum, erosion, shrink, lowest, morphology",
      .window = kLargeWindow,
      .centre = Centre::unused,
      .result = Quantity::source_value};
  static constexpr Measure kMeasure = Measure::least;

  static PlaneId plan(auto& planner) { return planner.pass(Min{}); }

  template <class Key>
  GPUFILTER_HD SourceValue<Key> operator()(const Extremes<Key>& window) const {
    return {window.least};
  }
};

struct Max {
  static constexpr Declaration kDeclared{
      .name = "max",
      .alias = "dilate",
      .family = &kRank,
      .title = "Maximum (dilate)",
      .summary = "The largest value in the window",
      .help =
          "Finds the highest point nearby, or grows the bright areas of a mask, as when "
          "buffering clouds.",
      .tags = "maximum, dilation, grow, buffer, highest, morphology",
      .window = kLargeWindow,
      .centre = Centre::unused,
      .result = Quantity::source_value};
  static constexpr Measure kMeasure = Measure::greatest;

  static PlaneId plan(auto& planner) { return planner.pass(Max{}); }

  template <class Key>
  GPUFILTER_HD SourceValue<Key> operator()(const Extremes<Key>& window) const {
    return {window.greatest};
  }
};

struct Range {
  static constexpr Declaration kDeclared{
      .name = "range",
      .family = &kRank,
      .title = "Range",
      .summary = "The largest value minus the smallest",
      .help = "Measures local relief on a terrain model, and outlines edges in an image.",
      .tags = "relief, roughness, ruggedness, morphological gradient",
      .window = kLargeWindow,
      .centre = Centre::unused,
      .result = Quantity::amount};
  static constexpr Measure kMeasure = Measure::extremes;

  static PlaneId plan(auto& planner) { return planner.pass(Range{}); }

  template <class Key>
  GPUFILTER_HD Difference<Key> operator()(const Extremes<Key>& window) const {
    return {window.greatest, window.least};
  }
};

inline constexpr FilterList<Median, Percentile, Min, Max, Range> kRankFilters;

}  // namespace gpufilter::filters
