// What the speckle filters share: they work on intensity, whatever the raster holds. They are in
// speckle.h, refined_speckle.h and quegan.h.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <vector>

#include "core/filters/declaration.h"

namespace gpufilter::filters {

inline constexpr Family kSpeckle{
    "speckle", "Radar speckle",
    "Adaptive filters for SAR images, which smooth even areas and keep targets.",
    "\n[Radar speckle](speckle.md) has their definitions.\n"};

inline constexpr OwnOption kLooks{
    .key = "looks",
    .label = "Number of looks",
    .help = "The image's equivalent number of looks. Fewer looks mean stronger smoothing.",
    .min = 0.001,
    .max = 1e6,
    .default_value = "1",
    .example = "4.4"};

inline constexpr OwnOption kValues{.key = "values",
                                   .label = "What the values are",
                                   .help =
                                       "Amplitude and decibels are filtered as intensity, and the "
                                       "result is turned back into them.",
                                   .default_value = "intensity",
                                   .example = "db",
                                   .choices = "intensity, amplitude, db"};

// The places of those choices.
inline constexpr int64_t kIntensity = 0;
inline constexpr int64_t kAmplitude = 1;
inline constexpr int64_t kDecibels = 2;

inline constexpr double kDecibelsPerBit = 10 * std::numbers::ln2 / std::numbers::ln10;

struct ToIntensity {
  static constexpr Measure kMeasure = Measure::visits;
  static constexpr int kPlanes = 1;

  Unscale unscale;
  int64_t values;

  template <class Real>
  GPUFILTER_HD Real operator()(const std::array<Real, kPlanes>& cell) const {
    const Real value = unscale(cell[0]);
    if (values == kDecibels) return std::exp2(value * static_cast<Real>(1 / kDecibelsPerBit));
    return values == kAmplitude ? value * value : value;
  }
};

struct FromIntensity {
  static constexpr Measure kMeasure = Measure::visits;
  static constexpr int kPlanes = 1;

  int64_t values;

  template <class Real>
  GPUFILTER_HD Real operator()(const std::array<Real, kPlanes>& cell) const {
    if (values == kIntensity) return cell[0];
    const Real intensity = cell[0] < 0 ? 0 : cell[0];  // only rounding can make it negative
    if (values == kAmplitude) return std::sqrt(intensity);
    return std::log2(intensity) * static_cast<Real>(kDecibelsPerBit);
  }
};

/// Plans `despeckle(planner)` on inputs that store plain intensity, with no scale or offset.
PlaneId on_intensity(auto& planner, const auto& despeckle) {
  const auto values = static_cast<int64_t>(planner.number(kValues));
  const auto is_plain = [&](PlaneId plane) {
    return values == kIntensity && !planner.encoding(plane).scaled();
  };
  std::vector<PlaneId> others = planner.others();
  if (is_plain(planner.input()) && std::ranges::all_of(others, is_plain)) return despeckle(planner);

  const auto intensity = [&](PlaneId plane) {
    return planner.pointwise_plane(ToIntensity{Unscale::of(planner.encoding(plane)), values},
                                   {plane});
  };
  for (PlaneId& plane : others) plane = intensity(plane);
  auto inner = planner.on(intensity(planner.input()), others);
  return planner.pointwise(FromIntensity{values}, {despeckle(inner)});
}

/// The same for one pass whose kernel applies any scale and offset itself.
PlaneId pass_on_intensity(auto& planner, const auto& formula) {
  if (planner.number(kValues) == kIntensity) return planner.pass(formula);
  return on_intensity(planner, [&](auto& inner) { return inner.pass(formula); });
}

inline constexpr FilterList<ToIntensity, FromIntensity> kIntensitySteps;

}  // namespace gpufilter::filters
