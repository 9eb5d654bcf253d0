// The speckle filters, as Orfeo Toolbox defines them.
#pragma once

#include <cmath>

#include "core/filters/intensity.h"

namespace gpufilter::filters {

/// Ci², the sample variance over the squared mean; 0 where there is nothing to go by.
GPUFILTER_HD double variation(const Moments& window) {
  if (window.n < 2 || window.mean == 0 || window.variance == 0) return 0;
  return window.variance * window.n / ((window.n - 1) * window.mean * window.mean);
}

/// The mean, moved towards the centre by `share` of Lee's weight, 1 − Cu²/Ci².
GPUFILTER_HD double towards_centre(const Moments& window, double looks, double share) {
  const double ratio = variation(window) * looks;
  if (ratio <= 1) return window.mean;
  return window.mean + share * (1 - 1 / ratio) * (window.centre - window.mean);
}

/// A filter with `looks`, and with 1/(1 + Cu²), which spares each window a division.
template <class Filter>
Filter with_share(double looks) {
  return {looks, looks / (looks + 1)};
}

struct Lee {
  static constexpr Declaration kDeclared{
      .name = "lee",
      .family = &kSpeckle,
      .title = "Lee",
      .summary =
          "The mean, moved towards the centre where the window varies more than speckle does",
      .help = "The usual first choice for radar speckle. For decibels or amplitude, set values.",
      .tags = "sar, radar, despeckle, denoise",
      .options = {&kLooks, &kValues},
      .window = kLargeWindow,
      .centre = Centre::needed,
      .result = Quantity::level};
  static constexpr Measure kMeasure = Measure::moments;
  static constexpr bool kJumpsAtZeroMean = true;
  double looks;

  static PlaneId plan(auto& planner) {
    return pass_on_intensity(planner, Lee{planner.number(kLooks)});
  }

  GPUFILTER_HD double operator()(const Moments& window) const {
    return towards_centre(window, looks, 1);
  }
};

struct Kuan {
  static constexpr Declaration kDeclared{
      .name = "kuan",
      .family = &kSpeckle,
      .title = "Kuan",
      .summary = "As lee, with less weight on the centre",
      .help =
          "Smooths somewhat more than lee, above all with few looks. For decibels or "
          "amplitude, set values.",
      .tags = "sar, radar, despeckle, denoise",
      .options = {&kLooks, &kValues},
      .window = kLargeWindow,
      .centre = Centre::needed,
      .result = Quantity::level};
  static constexpr Measure kMeasure = Measure::moments;
  static constexpr bool kJumpsAtZeroMean = true;
  double looks;
  double share;

  static PlaneId plan(auto& planner) {
    return pass_on_intensity(planner, with_share<Kuan>(planner.number(kLooks)));
  }

  GPUFILTER_HD double operator()(const Moments& window) const {
    return towards_centre(window, looks, share);
  }
};

struct GammaMap {
  static constexpr Declaration kDeclared{
      .name = "gamma_map",
      .family = &kSpeckle,
      .title = "Gamma MAP",
      .summary = "The most probable intensity of a gamma-distributed scene",
      .help =
          "Suits natural scenes such as forest and fields, and leaves strong point targets "
          "untouched. For decibels or amplitude, set values. Where a negative cell makes "
          "the number under the formula's root negative, that counts as 0.",
      .tags = "sar, radar, despeckle, denoise, maximum a posteriori",
      .options = {&kLooks, &kValues},
      .window = kLargeWindow,
      .centre = Centre::needed,
      .result = Quantity::level};
  static constexpr Measure kMeasure = Measure::moments;
  static constexpr bool kJumpsAtZeroMean = true;
  double looks;
  double share;

  static PlaneId plan(auto& planner) {
    return pass_on_intensity(planner, with_share<GammaMap>(planner.number(kLooks)));
  }

  GPUFILTER_HD double operator()(const Moments& window) const {
    const double m = window.mean;
    const double ratio = variation(window) * looks;
    if (ratio <= 1) return m;
    if (ratio >= 2) return window.centre;
    // The definition divided through by a, with b/a = 2 − ratio and looks/a = (ratio − 1)·share.
    const double half = (1 - ratio / 2) * m;
    // Where noise has been subtracted, a cell may be negative, and this with it.
    const double square = half * half + (ratio - 1) * share * m * window.centre;
    return half + std::sqrt(square < 0 ? 0 : square);
  }
};

inline constexpr OwnOption kDamping{
    .key = "damping",
    .label = "Damping",
    .help = "How fast weights fall with distance where the image varies. More keeps more detail.",
    .max = 1e6,
    .default_value = "0.1",
    .example = "1"};

struct Frost {
  static constexpr Declaration kDeclared{
      .name = "frost",
      .family = &kSpeckle,
      .title = "Frost",
      .summary = "The mean, with weights that fall faster where the window varies more",
      .help =
          "Smooths even areas widely and edges narrowly, with no need to know the number "
          "of looks. For decibels or amplitude, set values.",
      .tags = "sar, radar, despeckle, denoise",
      .options = {&kDamping, &kValues},
      .window = kSmallWindow,
      .centre = Centre::unused,
      .result = Quantity::level};
  static constexpr Measure kMeasure = Measure::adaptive_mean;
  double damping;

  static PlaneId plan(auto& planner) {
    return pass_on_intensity(planner, Frost{planner.number(kDamping)});
  }

  [[nodiscard]] GPUFILTER_HD double strength(const Moments& window) const {
    return damping * variation(window);
  }
  template <class Real>
  [[nodiscard]] GPUFILTER_HD Real exponent(const Neighbour<Real>& cell) const {
    return -cell.strength * cell.distance;
  }
};

inline constexpr FilterList<Lee, Kuan, GammaMap, Frost> kSpeckleFilters;

}  // namespace gpufilter::filters
