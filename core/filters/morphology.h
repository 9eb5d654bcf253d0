// Openings and closings, which take two passes.
#pragma once

#include "core/filters/declaration.h"
#include "core/filters/rank.h"

namespace gpufilter::filters {

inline constexpr Family kMorphology{
    "morphology", "Morphology",
    "Remove or pick out bright and dark features that are smaller than the window."};

struct Open {
  static constexpr Declaration kDeclared{
      .name = "open",
      .family = &kMorphology,
      .title = "Opening",
      .summary = "The maximum of the minimum",
      .help =
          "Removes bright features that the window doesn't fit in, such as trees and "
          "buildings on a surface model, and leaves the rest as it was.",
      .tags = "opening, erode, dilate, ground, clean",
      .window = kLargeWindow,
      .centre = Centre::unused,
      .result = Quantity::source_value};

  static PlaneId plan(auto& planner) {
    return planner.pass(Max{}, {.over = planner.first_pass(Min{}), .mirrored = true});
  }
};

struct Close {
  static constexpr Declaration kDeclared{
      .name = "close",
      .family = &kMorphology,
      .title = "Closing",
      .summary = "The minimum of the maximum",
      .help =
          "Fills dark features that the window doesn't fit in, such as pits, ditches and "
          "gaps in a mask.",
      .tags = "closing, erode, dilate, gap, pit, clean",
      .window = kLargeWindow,
      .centre = Centre::unused,
      .result = Quantity::source_value};

  static PlaneId plan(auto& planner) {
    return planner.pass(Min{}, {.over = planner.first_pass(Max{}), .mirrored = true});
  }
};

struct TopHat {
  static constexpr Declaration kDeclared{
      .name = "tophat",
      .family = &kMorphology,
      .title = "Top-hat",
      .summary = "The centre minus its opening",
      .help =
          "Picks out bright features that are smaller than the window, with their height "
          "above the surroundings.",
      .tags = "white top hat, peak, object height",
      .window = kLargeWindow,
      .centre = Centre::needed,
      .result = Quantity::amount};
  static constexpr Measure kMeasure = Measure::greatest;

  static PlaneId plan(auto& planner) {
    return planner.pass(TopHat{}, {.over = planner.first_pass(Min{}), .mirrored = true});
  }

  template <class Key>
  GPUFILTER_HD Difference<Key> operator()(const Extremes<Key>& window) const {
    return {window.centre, window.greatest};
  }
};

struct BlackHat {
  static constexpr Declaration kDeclared{
      .name = "blackhat",
      .family = &kMorphology,
      .title = "Black-hat",
      .summary = "The closing minus the centre",
      .help =
          "Picks out dark features that are smaller than the window, with their depth "
          "below the surroundings.",
      .tags = "black top hat, bottom hat, pit, channel, depth",
      .window = kLargeWindow,
      .centre = Centre::needed,
      .result = Quantity::amount};
  static constexpr Measure kMeasure = Measure::least;

  static PlaneId plan(auto& planner) {
    return planner.pass(BlackHat{}, {.over = planner.first_pass(Max{}), .mirrored = true});
  }

  template <class Key>
  GPUFILTER_HD Difference<Key> operator()(const Extremes<Key>& window) const {
    return {window.least, window.centre};
  }
};

inline constexpr FilterList<Open, Close, TopHat, BlackHat> kMorphologyFilters;

}  // namespace gpufilter::filters
