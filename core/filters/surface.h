// Measures of the plane or the quadratic that fits a window of heights.
#pragma once

#include <cmath>

#include "core/filters/statistics.h"
#include "core/filters/terrain.h"
#include "core/kernels/angles.h"

namespace gpufilter::filters {

constexpr WindowRule window_to_fit(int terms) {
  return {.max_side = 1001, .max_round_side = 301, .min_side = 3, .fitted_terms = terms};
}

inline constexpr OwnOption kSlopeMeasure{.key = "measure",
                                         .label = "Measure",
                                         .help = "A slope of 45 degrees is 100 percent.",
                                         .default_value = "degrees",
                                         .example = "percent",
                                         .takes_list = true,
                                         .choices = "degrees, percent"};

struct Slope {
  static constexpr Declaration kDeclared{
      .name = "slope",
      .family = &kTerrain,
      .title = "Slope",
      .summary = "The steepness of the plane that fits the window",
      .help =
          "At 3x3 this is Horn's method, as in gdaldem. A larger window gives the slope of the "
          "hillside rather than of its bumps. It stays right at edges and beside voids.",
      .tags = "terrain, gradient, steepness, horn, dem",
      .options = {&kSlopeMeasure, &kZFactor},
      .window = window_to_fit(3),
      .centre = Centre::unused,
      .result = Quantity::steepness,
      .on_ground = true};
  static constexpr Measure kMeasure = Measure::plane;

  bool percent;

  static PlaneId plan(auto& planner) {
    return planner.pass(Slope{planner.number(kSlopeMeasure) != 0});
  }

  template <class Real>
  GPUFILTER_HD Real operator()(const Gradient<Real>& plane) const {
    const Real tangent = std::sqrt(plane.squared());
    return percent ? 100 * tangent : degrees_of<Real>(tangent, 1);
  }
};

struct Aspect {
  static constexpr Declaration kDeclared{
      .name = "aspect",
      .family = &kTerrain,
      .title = "Aspect",
      .summary = "The direction downhill, in degrees clockwise from north",
      .help = "Which way the plane that fits the window faces. Level ground has no result.",
      .tags = "terrain, exposure, direction, orientation, dem",
      .options = {&kZFactor},
      .window = window_to_fit(3),
      .centre = Centre::unused,
      .result = Quantity::angle,
      .ramp = Ramp::cyclic,
      .on_ground = true,
      .gaps = Gaps::by_value};
  static constexpr Measure kMeasure = Measure::plane;

  static PlaneId plan(auto& planner) { return planner.pass(Aspect{}); }

  template <class Real>
  GPUFILTER_HD Real operator()(const Gradient<Real>& plane) const {
    const Real from_axis = degrees_of(std::abs(plane.p), std::abs(plane.q));
    const Real from_north = plane.q > 0 ? 180 - from_axis : from_axis;
    const Real clockwise = plane.p > 0 ? 360 - from_north : from_north;
    return clockwise > static_cast<Real>(359.99997) ? 0 : clockwise;  // Float32 would make it 360
  }
};

inline constexpr OwnOption kAzimuth{.key = "azimuth",
                                    .label = "Azimuth of the light",
                                    .help = "In degrees clockwise from north.",
                                    .min = 0,
                                    .max = 360,
                                    .default_value = "315",
                                    .example = "135"};

inline constexpr OwnOption kAltitude{.key = "altitude",
                                     .label = "Altitude of the light",
                                     .help = "In degrees above the horizon.",
                                     .min = 0,
                                     .max = 90,
                                     .default_value = "45",
                                     .example = "30"};

struct Hillshade {
  static constexpr Declaration kDeclared{
      .name = "hillshade",
      .family = &kTerrain,
      .title = "Hillshade",
      .summary = "How brightly a distant light shines on the ground, from 1 to 255",
      .help =
          "Shaded relief, as gdaldem draws it, without cast shadows. A larger window gives a "
          "calmer picture for a smaller map.",
      .tags = "terrain, shaded relief, illumination, visualisation, dem, visualization",
      .options = {&kAzimuth, &kAltitude, &kZFactor},
      .window = window_to_fit(3),
      .centre = Centre::unused,
      .result = Quantity::shade,
      .on_ground = true};
  static constexpr Measure kMeasure = Measure::plane;

  // The unit vector towards the light.
  double east;
  double north;
  double up;

  static PlaneId plan(auto& planner) {
    const double azimuth = planner.number(kAzimuth) * kRadiansPerDegree;
    const double altitude = planner.number(kAltitude) * kRadiansPerDegree;
    return planner.pass(Hillshade{std::cos(altitude) * std::sin(azimuth),
                                  std::cos(altitude) * std::cos(azimuth), std::sin(altitude)});
  }

  template <class Real>
  GPUFILTER_HD Real operator()(const Gradient<Real>& plane) const {
    const Real away = plane.p * static_cast<Real>(east) + plane.q * static_cast<Real>(north);
    const Real lit = (static_cast<Real>(up) - away) * plane.cosine();
    return 1 + 254 * (lit < 0 ? 0 : lit);
  }
};

inline constexpr OwnOption kCurvatureMeasure{
    .key = "measure",
    .label = "Measure",
    .help =
        "mean: of the surface as a whole. profile: down the slope, where flow speeds up or slows. "
        "plan: of the contour line. tangential: across the slope, where flow spreads or gathers.",
    .default_value = "mean",
    .example = "profile",
    .takes_list = true,
    .choices = "mean, profile, plan, tangential"};

struct Curvature {
  static constexpr Declaration kDeclared{
      .name = "curvature",
      .family = &kTerrain,
      .title = "Curvature",
      .summary = "The curvature of the quadratic that fits the window",
      .help =
          "Positive on domes and ridges and negative in hollows, per unit of height. The window "
          "sets the size of the landforms that it sees.",
      .tags = "terrain, convexity, concavity, profile, plan, tangential, morphometry, dem",
      .options = {&kCurvatureMeasure, &kZFactor},
      .window = window_to_fit(6),
      .centre = Centre::unused,
      .result = Quantity::curvature,
      .ramp = Ramp::diverging,
      .on_ground = true};
  static constexpr Measure kMeasure = Measure::quadratic;

  enum class Of : uint8_t { mean, profile, plan, tangential };
  Of measure;

  static PlaneId plan(auto& planner) {
    return planner.pass(Curvature{static_cast<Of>(planner.number(kCurvatureMeasure))});
  }

  template <class Real>
  GPUFILTER_HD Real operator()(const Quadratic<Real>& surface) const {
    const auto [gradient, r, s, t] = surface;
    const Real g = gradient.squared();
    const Real run = g == 0 ? 0 : 1 / std::sqrt(g);
    const Real east = gradient.p * run;
    const Real north = gradient.q * run;
    // The second derivatives down the slope and across it.
    const Real along = r * east * east + 2 * s * east * north + t * north * north;
    const Real across = r * north * north - 2 * s * east * north + t * east * east;
    const Real cosine = gradient.cosine();
    const Real cubed = cosine * cosine * cosine;
    Real hollow = (r + t + g * across) * cubed / 2;
    hollow = measure == Of::profile ? along * cubed : hollow;
    hollow = measure == Of::plan ? across * run : hollow;
    hollow = measure == Of::tangential ? across * cosine : hollow;
    return 0 - hollow;  // which unlike a negation gives no -0
  }
};

/// A step of `vrm`: one component of the unit normal.
struct UnitNormal {
  static constexpr Measure kMeasure = Measure::plane;

  int axis;  ///< east, north or up

  template <class Real>
  GPUFILTER_HD Real operator()(const Gradient<Real>& plane) const {
    const Real lean = axis == 0 ? plane.p : plane.q;
    return (axis == 2 ? 1 : -lean) * plane.cosine();
  }
};

struct Vrm {
  static constexpr Declaration kDeclared{
      .name = "vrm",
      .family = &kTerrain,
      .title = "Vector ruggedness measure",
      .summary = "How widely the window's surface normals scatter, from 0 to 1",
      .help =
          "Sappington's ruggedness. Unlike tri it doesn't grow with steepness: any plane gives 0.",
      .tags = "terrain, ruggedness, roughness, sappington, dem, rugosity",
      .options = {&kZFactor},
      .window = kLargeWindow,
      .centre = Centre::unused,
      .result = Quantity::ratio,
      .on_ground = true};
  static constexpr Measure kMeasure = Measure::visits;
  static constexpr int kPlanes = 3;

  static PlaneId plan(auto& planner) {
    // The last pass decides about invalid centres.
    const bool propagates = planner.nodata() == NodataPolicy::propagate;
    const auto mean = [&](int axis) {
      const PlaneId normals = planner.working_plane(UnitNormal{axis}, {.window = Window{}});
      return planner.working_plane(
          Mean{},
          {.over = normals, .nodata = propagates ? NodataPolicy::propagate : NodataPolicy::fill});
    };
    return planner.pass(
        Vrm{}, {.over = mean(0), .beside = {mean(1), mean(2)}, .window = Window::one_cell()});
  }

  template <class Real>
  GPUFILTER_HD Real operator()(const std::array<Real, kPlanes>& mean) const {
    const Real length = std::sqrt(mean[0] * mean[0] + mean[1] * mean[1] + mean[2] * mean[2]);
    return length > 1 ? 0 : 1 - length;
  }
};

inline constexpr FilterList<Slope, Aspect, Hillshade, Curvature, Vrm> kSurfaceFilters;
inline constexpr FilterList<UnitNormal> kSurfaceSteps;

}  // namespace gpufilter::filters
