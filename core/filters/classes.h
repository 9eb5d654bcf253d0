// Filters that count how often each value occurs.
#pragma once

#include <cstdint>

#include "core/filters/declaration.h"
#include "core/filters/statistics.h"

namespace gpufilter::filters {

inline constexpr Family kClasses{
    "classes", "Classes",
    "For rasters of class codes, such as land cover, where averaging makes no sense.",
    "\n[Texture, classes and noise](texture.md) has their definitions.\n"};

inline constexpr OwnOption kTies{
    .key = "ties",
    .label = "Ties",
    .help =
        "Which of equally frequent values wins. centre keeps a cell whose own value is one of "
        "them, and else takes the smallest too.",
    .default_value = "smallest",
    .example = "centre",
    .choices = "smallest, centre"};

/// The formulas that give the value that wins a count.
template <Measure Which>
struct Winner {
  static constexpr Measure kMeasure = Which;

  GPUFILTER_HD SourceValue<uint64_t> operator()(const Frequencies& window) const {
    return {window.winner};
  }
};

struct Mode {
  static constexpr Declaration kDeclared{
      .name = "mode",
      .alias = "majority",
      .family = &kClasses,
      .title = "Mode (majority)",
      .summary = "The most frequent value in the window",
      .help =
          "Cleans up a classification by giving stray cells the class around them. With "
          "ties=centre a cell changes only if another class outnumbers its own. Palette and class "
          "names are kept.",
      .tags = "land cover, classification, generalize, clean, categorical, modal, generalise",
      .options = {&kTies},
      .window = kSmallWindow,
      .centre = Centre::unused,
      .result = Quantity::source_value};

  static PlaneId plan(auto& planner) {
    if (planner.number(kTies) == 0) return planner.pass(Winner<Measure::commonest>{});
    return planner.pass(Winner<Measure::commonest_or_centre>{});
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

  static PlaneId plan(auto& planner) { return planner.pass(Winner<Measure::rarest>{}); }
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

struct Entropy {
  static constexpr Declaration kDeclared{
      .name = "entropy",
      .alias = "shannon",
      .family = &kClasses,
      .title = "Entropy (Shannon diversity)",
      .summary = "Minus the sum of f ln f, where f is each value's share of the window",
      .help =
          "0 inside a patch, and ln n where n classes are equally common. On an image of whole "
          "numbers it measures texture. Divide it by ln 2 for bits.",
      .tags = "diversity, heterogeneity, landscape, texture, land cover, categorical",
      .window = kSmallWindow,
      .centre = Centre::unused,
      .result = Quantity::ratio};
  static constexpr Measure kMeasure = Measure::shares;

  static PlaneId plan(auto& planner) { return planner.pass(Entropy{}); }

  static double term(double count) { return n_log_n(count); }
  GPUFILTER_HD double operator()(const Shares& window) const { return window.excess / window.n; }
};

struct Simpson {
  static constexpr Declaration kDeclared{
      .name = "simpson",
      .family = &kClasses,
      .title = "Simpson diversity",
      .summary = "One minus the sum of the squares of each value's share of the window",
      .help =
          "The chance that two cells of the window, drawn at random, differ in class. Rare classes "
          "sway it less than they do entropy.",
      .tags = "diversity, gini, heterogeneity, landscape, land cover, categorical",
      .window = kSmallWindow,
      .centre = Centre::unused,
      .result = Quantity::ratio};
  static constexpr Measure kMeasure = Measure::shares;

  static PlaneId plan(auto& planner) { return planner.pass(Simpson{}); }

  static double term(double count) { return count * count; }
  GPUFILTER_HD double operator()(const Shares& window) const {
    return window.excess / (window.n * window.n);
  }
};

/// A double holds every whole number within these bounds.
inline constexpr OwnOption kClassList{.key = "classes",
                                      .label = "Classes",
                                      .help = "The values that count.",
                                      .min = -0x1p53,
                                      .max = 0x1p53,
                                      .example = "[41,42,43]",
                                      .numbers = Numbers::several};

struct Fraction {
  static constexpr Declaration kDeclared{
      .name = "fraction",
      .family = &kClasses,
      .title = "Fraction of classes",
      .summary = "The share of the window, from 0 to 1, that is in some classes",
      .help =
          "How much forest, water or built land lies within a distance, straight from a map of "
          "land cover. Invalid cells count neither way.",
      .tags =
          "percent cover, proportion, density, landscape, land cover, categorical, percentage, "
          "canopy cover",
      .options = {&kClassList},
      .window = kLargeWindow,
      .centre = Centre::unused,
      .result = Quantity::ratio};

  static PlaneId plan(auto& planner) {
    return planner.pass(Mean{}, {.over = planner.members(), .own_centres = true});
  }
};

inline constexpr FilterList<Mode, Minority, Variety, Entropy, Simpson, Fraction> kClassFilters;
inline constexpr FilterList<Winner<Measure::commonest>, Winner<Measure::commonest_or_centre>,
                            Winner<Measure::rarest>>
    kClassSteps;

}  // namespace gpufilter::filters
