// Sums and moments of the window.
#pragma once

#include <cmath>

#include "core/filters/declaration.h"
#include "core/filters/terrain.h"

namespace gpufilter::filters {

inline constexpr Family kStatistics{
    "statistics", "Statistics",
    "Sums and moments of the window, and the centre's standing among its neighbours."};

struct Mean {
  static constexpr Declaration kDeclared{
      .name = "mean",
      .family = &kStatistics,
      .title = "Mean",
      .summary = "The average of the window",
      .help =
          "Smooths evenly, or gives the share of a 0/1 mask within a distance. With a "
          "kernel it is the weighted mean. With nodata=holes it fills small voids.",
      .tags = "average, box, blur, smooth, low pass, fill, void, lowpass",
      .window = kLargeWindow.with(Weights::kernel),
      .centre = Centre::unused,
      .result = Quantity::level};
  static constexpr Measure kMeasure = Measure::sums;

  static PlaneId plan(auto& planner) { return planner.pass(Mean{}); }

  template <class Real>
  GPUFILTER_HD Real operator()(const Sums<Real>& window) const {
    return window.mean();
  }
};

struct Sum {
  static constexpr Declaration kDeclared{
      .name = "sum",
      .family = &kStatistics,
      .title = "Sum",
      .summary = "The total of the window",
      .help =
          "Totals a quantity, such as population, within a distance. With a kernel it is "
          "the weighted sum of the valid cells.",
      .tags = "total, density",
      .window = kLargeWindow.with(Weights::kernel),
      .centre = Centre::unused,
      .result = Quantity::amount};
  static constexpr Measure kMeasure = Measure::sums;
  double gain;

  static PlaneId plan(auto& planner) { return planner.pass(Sum{planner.gain()}); }

  template <class Real>
  GPUFILTER_HD Real operator()(const Sums<Real>& window) const {
    return window.total() * static_cast<Real>(gain);
  }
};

struct Count {
  static constexpr Declaration kDeclared{
      .name = "count",
      .family = &kStatistics,
      .title = "Count",
      .summary = "The number of valid cells in the window",
      .help =
          "Shows how much data lies behind other filters' results, or how dense scattered "
          "observations are.",
      .tags = "valid, coverage, density",
      .window = kLargeWindow,
      .centre = Centre::unused,
      .result = Quantity::count,
      .empty_window_is_valid = true};
  static constexpr Measure kMeasure = Measure::sums;
  double gain;

  static PlaneId plan(auto& planner) { return planner.pass(Count{planner.gain()}); }

  template <class Real>
  GPUFILTER_HD Real operator()(const Sums<Real>& window) const {
    return window.weight * static_cast<Real>(gain);
  }
};

struct Variance {
  static constexpr Declaration kDeclared{
      .name = "variance",
      .family = &kStatistics,
      .title = "Variance",
      .summary = "The variance of the window, with divisor n",
      .help =
          "Measures texture: it is 0 where the raster is flat, and large at edges and in "
          "rough areas.",
      .tags = "texture, spread",
      .window = kLargeWindow,
      .centre = Centre::unused,
      .result = Quantity::square};
  static constexpr Measure kMeasure = Measure::moments;

  static PlaneId plan(auto& planner) { return planner.pass(Variance{}); }

  GPUFILTER_HD double operator()(const Moments& window) const { return window.variance; }
};

struct Stddev {
  static constexpr Declaration kDeclared{
      .name = "stddev",
      .family = &kStatistics,
      .title = "Standard deviation",
      .summary = "The standard deviation of the window, with divisor n",
      .help = "Measures roughness or texture in the raster's own units.",
      .tags = "std, texture, roughness, spread, stdev",
      .window = kLargeWindow,
      .centre = Centre::unused,
      .result = Quantity::amount};
  static constexpr Measure kMeasure = Measure::moments;

  static PlaneId plan(auto& planner) { return planner.pass(Stddev{}); }

  GPUFILTER_HD double operator()(const Moments& window) const { return std::sqrt(window.variance); }
};

struct Tpi {
  static constexpr Declaration kDeclared{
      .name = "tpi",
      .family = &kStatistics,
      .title = "Topographic position index",
      .summary = "The centre minus the window's mean",
      .help =
          "Positive on ridges and negative in valleys, at the scale of the window. The "
          "centre counts towards the mean unless the window is an annulus.",
      .tags = "terrain, landform, ridge, valley, local relief, dem, bpi",
      .window = kLargeWindow,
      .centre = Centre::needed,
      .result = Quantity::amount,
      .ramp = Ramp::diverging};
  static constexpr Measure kMeasure = Measure::sums;

  static PlaneId plan(auto& planner) { return planner.pass(Tpi{}); }

  template <class Real>
  GPUFILTER_HD Real operator()(const Sums<Real>& window) const {
    return window.lead();
  }
};

struct Dev {
  static constexpr Declaration kDeclared{
      .name = "dev",
      .family = &kStatistics,
      .title = "Deviation from mean elevation",
      .summary = "The centre minus the mean, in standard deviations",
      .help =
          "Topographic position measured against the local roughness, so that scales and "
          "landscapes can be compared. It is 0 where the window is flat.",
      .tags = "terrain, z-score, standardize, landform, dem",
      .window = kLargeWindow,
      .centre = Centre::needed,
      .result = Quantity::ratio,
      .ramp = Ramp::diverging};
  static constexpr Measure kMeasure = Measure::moments;

  static PlaneId plan(auto& planner) { return planner.pass(Dev{}); }

  GPUFILTER_HD double operator()(const Moments& window) const {
    return window.variance == 0 ? 0 : window.lead / std::sqrt(window.variance);
  }
};

struct Tri {
  static constexpr Declaration kDeclared{
      .name = "tri",
      .family = &kStatistics,
      .title = "Terrain ruggedness index",
      .summary = "The root of the summed squares of each cell's difference from the centre",
      .help =
          "Riley's measure of how rugged terrain is, in the heights' units, as gdaldem TRI "
          "computes it. It grows with the number of cells, so compare only like windows.",
      .tags = "terrain, ruggedness, roughness, riley, dem",
      .options = {&kZFactor},
      .window = kLargeWindow,
      .centre = Centre::needed,
      .result = Quantity::amount};
  static constexpr Measure kMeasure = Measure::moments;

  double z_factor;

  static PlaneId plan(auto& planner) {
    return planner.pass(Tri{std::abs(planner.number(kZFactor))});
  }

  GPUFILTER_HD double operator()(const Moments& window) const {
    return z_factor * std::sqrt(window.n * (window.variance + window.lead * window.lead));
  }
};

inline constexpr FilterList<Mean, Sum, Count, Variance, Stddev, Tpi, Dev, Tri> kStatisticsFilters;

}  // namespace gpufilter::filters
