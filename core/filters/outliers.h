// Filters of how far cells lie from the window's median.
#pragma once

#include <algorithm>

#include "core/filters/rank.h"

namespace gpufilter::filters {

struct Mad {
  static constexpr Declaration kDeclared{
      .name = "mad",
      .family = &kRank,
      .title = "Median absolute deviation",
      .summary = "The median of the cells' distances from the window's median",
      .help =
          "A measure of noise or roughness that outliers can't sway. For normal noise, 1.4826 "
          "times it is the standard deviation.",
      .tags = "robust, spread, roughness, noise, texture",
      .window = kSmallWindow,
      .centre = Centre::unused,
      .result = Quantity::amount};
  static constexpr Measure kMeasure = Measure::spread;

  static PlaneId plan(auto& planner) { return planner.pass(Mad{}); }

  template <class Real>
  GPUFILTER_HD Real operator()(const Spread<Real>& window) const {
    return window.median;
  }
};

inline constexpr OwnOption kDeviations{
    .key = "k",
    .label = "Standard deviations",
    .help =
        "A spike lies farther from the median than this many times 1.4826 times the window's mad.",
    .max = 1e6,
    .default_value = "3",
    .example = "5"};

inline constexpr OwnOption kThreshold{
    .key = "threshold",
    .label = "Threshold",
    .help = "A spike also lies farther than this, in the raster's units. It spares flat areas.",
    .max = 1e30,
    .default_value = "0",
    .example = "2"};

struct Despike {
  static constexpr Declaration kDeclared{
      .name = "despike",
      .family = &kRank,
      .title = "Despike (Hampel)",
      .summary = "The median where the centre is an outlier, and else the centre",
      .help =
          "Removes spikes, pits and hot pixels. Unlike median, it leaves all other cells exactly "
          "as they are.",
      .tags = "hampel, outlier, spike, pit, denoise, noise, lidar, dem",
      .options = {&kDeviations, &kThreshold},
      .window = kSmallWindow,
      .centre = Centre::needed,
      .result = Quantity::source_value};
  static constexpr Measure kMeasure = Measure::spread;

  double mads;
  double threshold;

  static PlaneId plan(auto& planner) {
    constexpr double kDeviationsPerMad = 1.4826;
    return planner.pass(
        Despike{planner.number(kDeviations) * kDeviationsPerMad, planner.number(kThreshold)});
  }

  template <class Real>
  GPUFILTER_HD MedianOrCentre operator()(const Spread<Real>& window) const {
    return {window.centre >
            std::max(static_cast<Real>(threshold), static_cast<Real>(mads) * window.median)};
  }
};

inline constexpr FilterList<Mad, Despike> kOutlierFilters;

}  // namespace gpufilter::filters
