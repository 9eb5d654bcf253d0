// What can be seen from each cell, along rays in all directions.
#pragma once

#include <array>
#include <cmath>

#include "core/filters/terrain.h"
#include "core/kernels/angles.h"

namespace gpufilter::filters {

inline constexpr OwnOption kDirections{.key = "directions",
                                       .label = "Directions",
                                       .help = "How many directions to look in, evenly spaced.",
                                       .min = 4,
                                       .max = 64,
                                       .default_value = "16",
                                       .example = "32",
                                       .numbers = Numbers::whole};

inline constexpr WindowRule kHorizonWindow = window_of_rays(RayRule::Kind::fan, "10", "1");

struct SkyView {
  static constexpr Declaration kDeclared{
      .name = "sky_view",
      .family = &kTerrain,
      .title = "Sky-view factor",
      .summary = "The share of the sky that the terrain leaves visible, from 0 to 1",
      .help =
          "Shows relief as if under an overcast sky, so that no direction is favoured. Ditches, "
          "pits and the feet of walls are dark.",
      .tags =
          "terrain, svf, skyview, horizon, relief, visualisation, archaeology, lidar, dem, "
          "visualization",
      .options = {&kDirections, &kZFactor},
      .window = kHorizonWindow,
      .centre = Centre::needed,
      .result = Quantity::ratio,
      .on_ground = true};
  static constexpr Measure kMeasure = Measure::horizon;

  static PlaneId plan(auto& planner) { return planner.pass(SkyView{}); }

  template <class Real>
  [[nodiscard]] GPUFILTER_HD Real term(const Horizon<Real>& ray) const {
    constexpr Real kSheer = 1e18;  // its square still fits a float
    const Real tangent = ray.highest < 0 ? 0 : (ray.highest < kSheer ? ray.highest : kSheer);
    return tangent / std::sqrt(1 + tangent * tangent);
  }

  template <class Real>
  GPUFILTER_HD Real operator()(Real total, Real rays) const {
    return 1 - total / rays;
  }
};

inline constexpr OwnOption kOpennessMeasure{
    .key = "measure",
    .label = "Measure",
    .help =
        "positive looks above the surface, and is high on ridges. negative looks below it, and "
        "is high in channels.",
    .default_value = "positive",
    .example = "negative",
    .takes_list = true,
    .choices = "positive, negative"};

struct Openness {
  static constexpr Declaration kDeclared{
      .name = "openness",
      .family = &kTerrain,
      .title = "Openness",
      .summary = "The mean angle from the zenith down to the horizon, in degrees",
      .help =
          "Yokoyama's openness. It is 90 on any plane, however steep, so it shows small banks and "
          "ditches on a hillside as well as on level ground.",
      .tags = "terrain, horizon, relief, visualisation, archaeology, lidar, dem, visualization",
      .options = {&kOpennessMeasure, &kDirections, &kZFactor},
      .window = kHorizonWindow,
      .centre = Centre::needed,
      .result = Quantity::angle,
      .on_ground = true};
  static constexpr Measure kMeasure = Measure::horizons;

  bool negative;

  static PlaneId plan(auto& planner) {
    return planner.pass(Openness{planner.number(kOpennessMeasure) != 0});
  }

  template <class Real>
  [[nodiscard]] GPUFILTER_HD Real term(const Horizon<Real>& ray) const {
    return degrees_of_tangent(negative ? -ray.lowest : ray.highest);
  }

  template <class Real>
  GPUFILTER_HD Real operator()(Real total, Real rays) const {
    return 90 - total / rays;
  }
};

inline constexpr OwnOption kFlat{
    .key = "flat",
    .label = "Flatness (degrees)",
    .help = "A direction is level if no cell in it lies more steeply above or below the centre.",
    .min = 0,
    .max = 90,
    .default_value = "1",
    .example = "2"};

struct Geomorphons {
  static constexpr std::array<Category, 10> kForms{{{"flat", {220, 220, 220}},
                                                    {"peak", {56, 0, 0}},
                                                    {"ridge", {200, 0, 0}},
                                                    {"shoulder", {255, 80, 20}},
                                                    {"spur", {250, 210, 60}},
                                                    {"slope", {255, 255, 60}},
                                                    {"hollow", {180, 230, 20}},
                                                    {"footslope", {60, 250, 150}},
                                                    {"valley", {0, 0, 255}},
                                                    {"pit", {0, 0, 56}}}};
  static constexpr Declaration kDeclared{
      .name = "geomorphons",
      .family = &kTerrain,
      .title = "Geomorphons",
      .summary = "One of ten landforms, from whether the ground rises or falls in eight directions",
      .help =
          "Classes each cell as 1 flat, 2 peak, 3 ridge, 4 shoulder, 5 spur, 6 slope, 7 hollow, 8 "
          "footslope, 9 valley or 10 pit, after Jasiewicz and Stepinski. The radius sets the size "
          "of the largest landforms.",
      .tags = "terrain, landform, classification, geomorphology, dem",
      .options = {&kFlat, &kZFactor},
      .window = window_of_rays(RayRule::Kind::short_compass, "10", "0"),
      .centre = Centre::needed,
      .result = Quantity::category,
      .on_ground = true,
      .categories = kForms};
  static constexpr Measure kMeasure = Measure::horizons;

  /// The terms count the higher directions in ones, and the lower in these.
  static constexpr int kLower = 16;

  double flat;  ///< a tangent

  static PlaneId plan(auto& planner) {
    return planner.pass(Geomorphons{std::tan(planner.number(kFlat) * kRadiansPerDegree)});
  }

  template <class Real>
  [[nodiscard]] GPUFILTER_HD Real term(const Horizon<Real>& ray) const {
    // Whole heights often tie, and rounding must not break the tie.
    constexpr Real kNearly = 1 - (sizeof(Real) == sizeof(float) ? 1e-6 : 1e-14);
    const Real up = ray.highest;
    const Real down = -ray.lowest;
    const auto level = static_cast<Real>(flat);
    const Real higher = up * kNearly > (down > level ? down : level) ? 1 : 0;
    return down * kNearly > (up > level ? up : level) ? kLower : higher;
  }

  template <class Real>
  GPUFILTER_HD Real operator()(Real total, Real /*rays*/) const {
    // A row for each count of lower directions, with a digit for each count of higher ones.
    constexpr std::array<uint64_t, 9> kTable{0x11188999a, 0x118889990, 0x146677900,
                                             0x446667000, 0x445660000, 0x335500000,
                                             0x333000000, 0x330000000, 0x200000000};
    const auto counts = static_cast<unsigned>(total);
    return static_cast<Real>(
        static_cast<int>(kTable[counts / kLower] >> (4 * (8 - counts % kLower)) & 0xfU));
  }
};

inline constexpr FilterList<SkyView, Openness, Geomorphons> kHorizonFilters;

}  // namespace gpufilter::filters
