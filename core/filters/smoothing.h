// Filters with Gaussian weights.
#pragma once

#include <cmath>

#include "core/filters/declaration.h"
#include "core/filters/statistics.h"

namespace gpufilter::filters {

inline constexpr Family kSmoothing{
    "smoothing", "Smoothing and sharpening",
    "Gaussian weights, to keep either the broad shape or the fine detail."};

struct Gaussian {
  static constexpr Declaration kDeclared{
      .name = "gaussian",
      .family = &kSmoothing,
      .title = "Gaussian blur",
      .summary = "The mean, weighted by a Gaussian of the distance",
      .help =
          "Smooths without the blocky look of a plain mean, as before contouring or "
          "computing slope.",
      .tags = "blur, smooth, low pass, denoise, lowpass",
      .window = kLargeWindow.with(Weights::gaussian),
      .centre = Centre::unused,
      .result = Quantity::level};

  static PlaneId plan(auto& planner) { return planner.pass(Mean{}); }
};

struct Highpass {
  static constexpr Declaration kDeclared{
      .name = "highpass",
      .family = &kSmoothing,
      .title = "High-pass",
      .summary = "The centre minus its Gaussian blur",
      .help =
          "Removes the broad trend, such as regional slope or uneven lighting, and leaves "
          "the detail.",
      .tags = "high pass, detrend, detail, residual, local relief model, lrm",
      .window = kLargeWindow.with(Weights::gaussian),
      .centre = Centre::needed,
      .result = Quantity::amount,
      .ramp = Ramp::diverging};

  static PlaneId plan(auto& planner) { return planner.pass(Tpi{}); }
};

inline constexpr OwnOption kAmount{.key = "amount",
                                   .label = "Amount",
                                   .help = "How much of the detail to add: 1 doubles it.",
                                   .min = -1e6,
                                   .max = 1e6,
                                   .default_value = "1",
                                   .example = "1.5"};

struct Unsharp {
  static constexpr Declaration kDeclared{
      .name = "unsharp",
      .family = &kSmoothing,
      .title = "Unsharp mask",
      .summary = "The centre plus a multiple of its high-pass",
      .help = "Sharpens an image by strengthening detail that is finer than sigma.",
      .tags = "sharpen, enhance",
      .options = {&kAmount},
      .window = kLargeWindow.with(Weights::gaussian),
      .centre = Centre::needed,
      .result = Quantity::level};
  static constexpr Measure kMeasure = Measure::sums;
  double amount;

  static PlaneId plan(auto& planner) { return planner.pass(Unsharp{planner.number(kAmount)}); }

  template <class Real>
  GPUFILTER_HD Real operator()(const Sums<Real>& window) const {
    return window.centre() + static_cast<Real>(amount) * window.lead();
  }

  /// A larger amount would magnify the rounding of floats past the promised accuracy.
  [[nodiscard]] bool needs_doubles() const { return std::abs(amount) > 1.5; }
};

inline constexpr OwnOption kSigmaValue{
    .key = "sigma_value",
    .label = "Sigma of values",
    .help =
        "How far apart two values may be, in the raster's units, and still be averaged. Choose "
        "more than the noise and less than the steps to keep.",
    .min = 1e-15,
    .max = 1e30,
    .example = "10"};

struct Bilateral {
  static constexpr Declaration kDeclared{
      .name = "bilateral",
      .family = &kSmoothing,
      .title = "Bilateral",
      .summary = "A Gaussian blur that gives unlike values less weight",
      .help =
          "Smooths noise but keeps steps, such as banks, walls and field boundaries, that "
          "are well above sigma_value.",
      .tags = "edge preserving, smooth, denoise",
      .options = {&kSigmaValue},
      .window = kSmallWindow.with(Weights::gaussian),
      .centre = Centre::needed,
      .result = Quantity::level};
  static constexpr Measure kMeasure = Measure::adaptive_mean;
  double sharpness;  ///< 1/(√2·sigma_value), which unlike its square always fits a float

  static PlaneId plan(auto& planner) {
    return planner.pass(Bilateral{std::sqrt(0.5) / planner.number(kSigmaValue)});
  }

  template <class Real>
  [[nodiscard]] GPUFILTER_HD Real exponent(const Neighbour<Real>& cell) const {
    const Real z = cell.rise * static_cast<Real>(sharpness);
    return -z * z;
  }
};

inline constexpr FilterList<Gaussian, Highpass, Unsharp, Bilateral> kSmoothingFilters;

}  // namespace gpufilter::filters
