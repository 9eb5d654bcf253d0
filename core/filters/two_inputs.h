// Filters of how two rasters vary together.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include "core/filters/smoothing.h"
#include "core/filters/statistics.h"

namespace gpufilter::filters {

/// The first plane, but invalid where the second is.
struct WhereBoth {
  static constexpr Measure kMeasure = Measure::visits;
  static constexpr int kPlanes = 2;

  template <class Real>
  GPUFILTER_HD Real operator()(const std::array<Real, kPlanes>& cell) const {
    return std::isnan(cell[1]) ? cell[1] : cell[0];
  }
};

/// For a pass of Measure::comoments over the input and `second`. A nodata policy looks only at the
/// first plane, so that is made invalid where either is.
PassOptions over_both(auto& planner, PlaneId second) {
  PlaneId first = planner.input();
  if (second != first && planner.encoding(second).may_be_invalid()) {
    first = planner.pointwise_plane(WhereBoth{}, {first, second});
  }
  return {.over = first, .beside = {second}, .nodata = planner.nodata(), .own_centres = true};
}

inline constexpr OwnOption kWith{.key = "with",
                                 .label = "Second band",
                                 .help =
                                     "The band of the input to compare the others with. It gives "
                                     "no result itself, unless bands lists it.",
                                 .min = 1,
                                 .max = 65536,
                                 .example = "2",
                                 .numbers = Numbers::whole};

struct Correlation {
  static constexpr Declaration kDeclared{
      .name = "correlation",
      .family = &kStatistics,
      .title = "Correlation",
      .summary = "Pearson's correlation with a second input, over the window",
      .help =
          "Maps where two bands, dates or models agree, from -1 to 1. It takes the cells that are "
          "valid in both, and has no result where either is constant.",
      .tags = "pearson, local correlation, change detection, compare, two rasters",
      .options = {&kWith},
      .window = kLargeWindow,
      .centre = Centre::unused,
      .result = Quantity::ratio,
      .ramp = Ramp::diverging,
      .inputs = Inputs::with_second,
      .gaps = Gaps::by_value};
  static constexpr Measure kMeasure = Measure::comoments;
  static constexpr bool kDividesByVariance = true;

  bool reversed;  ///< by a negative scale

  static PlaneId plan(auto& planner) {
    const PlaneId second = planner.others().at(0);
    const bool reversed = (planner.encoding().scale < 0) != (planner.encoding(second).scale < 0);
    return planner.pass(Correlation{reversed}, over_both(planner, second));
  }

  template <class Real>
  GPUFILTER_HD Real operator()(const CoMoments<Real>& window) const {
    const Real spread = std::sqrt(window.first_variance) * std::sqrt(window.second_variance);
    const Real r = std::clamp<Real>(window.covariance / spread, -1, 1);
    return spread > 0 ? (reversed ? 0 - r : r) : kMissing<Real>;
  }
};

/// A step of `guided`: the line that fits a window's input to its guide. It gives the slope, or the
/// value at the centre's own guide.
struct GuideLine {
  static constexpr Measure kMeasure = Measure::comoments;

  double epsilon;  ///< in stored units
  int64_t gives_value;

  template <class Real>
  GPUFILTER_HD Real operator()(const CoMoments<Real>& window) const {
    const Real slope = window.covariance / (window.second_variance + static_cast<Real>(epsilon));
    return gives_value != 0 ? window.first_mean + slope * window.second_lead : slope;
  }
};

inline constexpr OwnOption kEpsilon{
    .key = "epsilon",
    .label = "Epsilon",
    .help =
        "The square of a step in the guide, in its units. Much smaller steps are smoothed away, "
        "and much larger ones kept.",
    .min = 1e-30,
    .max = 1e30,
    .example = "100"};

inline constexpr OwnOption kGuide{.key = kWith.key,
                                  .label = "Guide band",
                                  .help =
                                      "The band of the input whose edges the others follow. It "
                                      "gives no result itself, unless bands lists it. If not "
                                      "given, each band is its own guide.",
                                  .min = kWith.min,
                                  .max = kWith.max,
                                  .example = kWith.example,
                                  .optional = true,
                                  .numbers = Numbers::whole};

struct Guided {
  static constexpr Declaration kDeclared{
      .name = "guided",
      .family = &kSmoothing,
      .title = "Guided filter",
      .summary = "Smooths, but follows the edges of a guide",
      .help =
          "He's edge-preserving filter, which is as quick for a large window as for a small one. "
          "With a sharper image for its guide, it fits a coarse or noisy map to that image's "
          "edges.",
      .tags = "edge preserving, smooth, denoise, joint, two rasters",
      .options = {&kEpsilon, &kGuide},
      .window = kLargeWindow,
      .centre = Centre::needed,
      .result = Quantity::level,
      .inputs = Inputs::with_second,
      .gaps = Gaps::by_layout};
  static constexpr Measure kMeasure = Measure::lines;

  Unscale unscale;

  static PlaneId plan(auto& planner) {
    const PlaneId guide = planner.others().empty() ? planner.input() : planner.others().front();
    const double step = planner.encoding(guide).scale;
    const double epsilon =
        std::clamp(planner.number(kEpsilon) / step / step, kEpsilon.min, kEpsilon.max);
    const PassOptions both = over_both(planner, guide);
    const PlaneId slopes = planner.working_plane(GuideLine{epsilon, 0}, both);
    const PlaneId values = planner.working_plane(GuideLine{epsilon, 1}, both);
    return planner.pass(Guided{Unscale::of(planner.encoding())},
                        {.over = values, .beside = {slopes, guide}, .own_centres = true});
  }

  template <class Real>
  GPUFILTER_HD Real operator()(Real mean) const {
    return unscale(mean);
  }
};

inline constexpr FilterList<WhereBoth, GuideLine> kTwoInputSteps;

}  // namespace gpufilter::filters
