// Filters that count how often each value occurs.
#pragma once

#include <cstdint>

#include "core/filters/declaration.h"

namespace gpufilter::filters {

inline constexpr Family kClasses{
    "classes", "Classes",
    "For rasters of class codes, such as land cover, where averaging makes no sense."};

struct Mode {
  static constexpr Declaration kDeclared{
      .name = "mode",
      .alias = "majority",
      .family = &kClasses,
      .title = "Mode (majority)",
      .summary = "The most frequent value in the window",
      .help =
          "Cleans up a classification by giving stray cells the class around them. Of "
          "equally frequent values it takes the smallest. Palette and class names are kept.",
      .tags = "land cover, classification, generalize, clean, categorical",
      .window = kSmallWindow,
      .centre = Centre::unused,
      .result = Quantity::source_value};
  static constexpr Measure kMeasure = Measure::commonest;

  static PlaneId plan(auto& planner) { return planner.pass(Mode{}); }

  GPUFILTER_HD SourceValue<uint64_t> operator()(const Frequencies& window) const {
    return {window.winner};
  }
};

struct Minority {
  static constexpr Declaration kDeclared{
      .name = "minority",
      .family = &kClasses,
      .title = "Minority",
      .summary = "The least frequent value in the window",
      .help = "Brings out rare classes. Of equally rare values it takes the smallest.",
      .tags = "rare, land cover, categorical",
      .window = kSmallWindow,
      .centre = Centre::unused,
      .result = Quantity::source_value};
  static constexpr Measure kMeasure = Measure::rarest;

  static PlaneId plan(auto& planner) { return planner.pass(Minority{}); }

  GPUFILTER_HD SourceValue<uint64_t> operator()(const Frequencies& window) const {
    return {window.winner};
  }
};

struct Variety {
  static constexpr Declaration kDeclared{
      .name = "variety",
      .family = &kClasses,
      .title = "Variety",
      .summary = "The number of distinct values in the window",
      .help = "Maps how mixed a landscape is; 1 marks the inside of a patch.",
      .tags = "diversity, richness, distinct, unique, land cover, categorical",
      .window = kSmallWindow,
      .centre = Centre::unused,
      .result = Quantity::count};
  static constexpr Measure kMeasure = Measure::distinct;

  static PlaneId plan(auto& planner) { return planner.pass(Variety{}); }

  GPUFILTER_HD double operator()(const Frequencies& window) const { return window.distinct; }
};

inline constexpr FilterList<Mode, Minority, Variety> kClassFilters;

}  // namespace gpufilter::filters
