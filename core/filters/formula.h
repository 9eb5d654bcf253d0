// The user's own filter.
#pragma once

#include "core/filters/declaration.h"

namespace gpufilter::filters {

inline constexpr Family kFormulas{
    "formulas", "Formulas", "A filter of your own, written as one line.",
    "[Formulas](formulas.md) describes the language, and has a dozen to start from."};

inline constexpr OwnOption kExpr{
    .key = "expr",
    .label = "Formula",
    .help =
        "c is the centre, at(x,y) a cell near it, and B1, B2 and so on are bands. mean, sum, min, "
        "max, count, stddev, variance and median go over the window. Within those, v is the "
        "cell's value, x, y and d are its offsets and distance, and w is its kernel weight. dx and "
        "dy are the cell's size on the ground. Operators and functions are those of gdal raster "
        "calc.",
    .example = "mean(abs(v-c))",
    .is_expression = true};

struct OwnFormula {
  static constexpr Declaration kDeclared{
      .name = "formula",
      .family = &kFormulas,
      .title = "Formula",
      .summary = "Your own function of the window's cells",
      .help =
          "A raster calculator that sees neighbours: mean(v==42) is the share of a class, and "
          "stddev((B4-B3)/(B4+B3)) the texture of NDVI. An invalid cell is NaN, as is all that is "
          "computed from it, and statistics leave those out. A formula that names bands gives one "
          "band.",
      .tags =
          "expression, calculator, custom, map algebra, mapcalc, generic filter, raster calculator",
      .options = {&kExpr},
      .window = kLargeWindow.with(Weights::kernel),
      .centre = Centre::unused,  // isnan(c) has its use among voids
      .result = Quantity::ratio,
      .inputs = Inputs::named_bands,
      .gaps = Gaps::by_value,
      .bound_to_cells = true};

  static PlaneId plan(auto& planner) { return planner.expression(); }
};

}  // namespace gpufilter::filters
