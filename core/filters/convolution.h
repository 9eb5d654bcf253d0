// Weighted sums in which a missing cell counts as the centre.
#pragma once

#include <array>
#include <cmath>

#include "core/filters/declaration.h"
#include "core/filters/statistics.h"

namespace gpufilter::filters {

inline constexpr Family kConvolution{"convolution", "Convolution and edges",
                                     "Weighted sums with your own kernel, or a classic one."};

struct Convolve {
  static constexpr Declaration kDeclared{
      .name = "convolve",
      .family = &kConvolution,
      .title = "Convolve",
      .summary = "The weighted sum under a kernel",
      .help =
          "Applies your own weights as they are written: never flipped and never "
          "normalised. A missing cell counts as the centre, so voids and the raster's "
          "border make no false edges.",
      .tags = "kernel, custom, weights, matrix, correlate",
      .window = WindowRule{301, Weights::kernel, WindowOptions::kernel_only},
      .centre = Centre::needed,
      .result = Quantity::amount};

  static PlaneId plan(auto& planner) { return planner.pass(Sum{1}, {.missing_is_centre = true}); }
};

struct Sobel {
  static constexpr Declaration kDeclared{
      .name = "sobel",
      .family = &kConvolution,
      .title = "Sobel edges",
      .summary = "The magnitude of the 3x3 Sobel gradient",
      .help =
          "Finds edges in any direction. It is unscaled: a ramp that rises by 1 a cell "
          "gives 8. A missing cell counts as the centre.",
      .tags = "edge detection, gradient",
      .window = WindowRule{3, Weights::none, WindowOptions::none},
      .centre = Centre::needed,
      .result = Quantity::amount};
  static constexpr Measure kMeasure = Measure::neighbours;

  static PlaneId plan(auto& planner) { return planner.pass(Sobel{}); }

  GPUFILTER_HD double operator()(const Neighbours& window) const {
    const auto cell = [&](int dx, int dy) {
      const double value = window.at(dx, dy);
      return std::isnan(value) ? window.at(0, 0) : value;
    };
    const double falling = cell(1, 1) - cell(-1, -1);
    const double rising = cell(1, -1) - cell(-1, 1);
    const double gx = falling + rising + 2 * (cell(1, 0) - cell(-1, 0));
    const double gy = falling - rising + 2 * (cell(0, 1) - cell(0, -1));
    if (std::isnan(gx) || std::isnan(gy)) return kMissing<double>;
    // `hypot` is slow, and needed only where the squares could overflow or vanish.
    const double size = std::fabs(gx) + std::fabs(gy);
    const bool ordinary = size < 1e150 && (size > 1e-150 || size == 0);
    const double length = ordinary ? std::sqrt(gx * gx + gy * gy) : std::hypot(gx, gy);
    return length * std::fabs(window.scaling.factor);
  }
};

struct Laplacian {
  static constexpr std::array<double, 9> kWeights{0, 1, 0, 1, -4, 1, 0, 1, 0};
  static constexpr Declaration kDeclared{
      .name = "laplacian",
      .family = &kConvolution,
      .title = "Laplacian",
      .summary = "The four neighbours minus four times the centre",
      .help =
          "Measures curvature: positive in pits and negative on peaks. A missing cell "
          "counts as the centre.",
      .tags = "edge detection, curvature, second derivative",
      .window = WindowRule{3, Weights::kernel, WindowOptions::none, kWeights},
      .centre = Centre::needed,
      .result = Quantity::amount,
      .ramp = Ramp::diverging};

  static PlaneId plan(auto& planner) { return planner.pass(Sum{1}, {.missing_is_centre = true}); }
};

inline constexpr FilterList<Convolve, Sobel, Laplacian> kConvolutionFilters;

}  // namespace gpufilter::filters
