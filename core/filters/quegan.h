// The speckle filter for a stack of dates.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <string>
#include <vector>

#include "core/filters/intensity.h"
#include "core/filters/statistics.h"

namespace gpufilter::filters {

/// Adds a date's ratio to its mean to a sum, and counts it. Its planes are those two so far, the
/// date, and the date's mean.
struct AddDate {
  static constexpr Measure kMeasure = Measure::visits;
  static constexpr int kPlanes = 4;

  bool first;  ///< then the first two planes are any

  template <class Real>
  GPUFILTER_HD std::array<Real, 2> operator()(const std::array<Real, kPlanes>& cell) const {
    const auto [sum, count, value, mean] = cell;
    const Real ratio = value / mean;
    const bool counts = mean != 0 && !std::isnan(ratio);
    return {(first ? 0 : sum) + (counts ? ratio : 0), (first ? 0 : count) + (counts ? 1 : 0)};
  }
};

struct Quegan {
  static constexpr Declaration kDeclared{
      .name = "quegan",
      .family = &kSpeckle,
      .title = "Quegan (multi-temporal)",
      .summary = "Each date's mean, times the detail that all the dates share",
      .help =
          "For a stack of co-registered dates, one to a band. It removes more speckle the more "
          "dates there are, and blurs far less than a filter of one date.",
      .tags = "sar, radar, despeckle, denoise, multitemporal, time series, sentinel-1",
      .options = {&kValues},
      .window = WindowRule{.max_side = kLargeWindow.max_side, .default_extent = "7"},
      .centre = Centre::unused,
      .result = Quantity::level,
      .inputs = Inputs::all_bands};
  static constexpr Measure kMeasure = Measure::visits;
  static constexpr int kPlanes = 4;  ///< the date, its mean, and the last two of AddDate

  /// Each date's plan names every date, so the time to open grows with the square of this.
  static constexpr size_t kMostDates = 256;

  static PlaneId plan(auto& planner) {
    const size_t dates = planner.others().size();
    if (dates < 2) {
      planner.refuse(
          "it filters across dates, one to a band, and has only one band here; stack them first, "
          "as with gdalbuildvrt -separate dates.vrt *.tif, or use refined_lee for a single date");
    }
    if (dates > kMostDates) {
      planner.refuse(std::to_string(dates) + " dates are past the limit of " +
                     std::to_string(kMostDates) + "; pick fewer with bands=");
    }
    return on_intensity(planner, [](auto& inner) { return plan_on_intensity(inner); });
  }

  template <class Real>
  GPUFILTER_HD Real operator()(const std::array<Real, kPlanes>& cell) const {
    const Real ratio = cell[2] / cell[3];
    return cell[1] * (cell[3] == 0 ? 1 : ratio);
  }

  static PlaneId plan_on_intensity(auto& planner) {
    const NodataPolicy policy = planner.nodata();
    const bool fills = policy == NodataPolicy::fill || policy == NodataPolicy::holes;
    const auto mean_of = [&](PlaneId date) {
      return planner.working_plane(
          Mean{}, {.over = date, .nodata = fills ? NodataPolicy::fill : NodataPolicy::ignore});
    };
    std::vector<PlaneId> totals;
    for (const PlaneId date : planner.others()) {
      const AddDate add{totals.empty()};
      const PlaneId mean = mean_of(date);
      totals.resize(2, mean);
      totals.insert(totals.end(), {date, mean});
      totals = {planner.pointwise_plane(add, totals, 0), planner.pointwise_plane(add, totals, 1)};
    }
    // The last pass needs a window only to find the invalid cells in it.
    PassOptions last{.beside = {mean_of(planner.input()), totals[0], totals[1]}};
    if (policy != NodataPolicy::propagate) last.window = Window::one_cell();
    return planner.pass(Quegan{}, last);
  }
};

}  // namespace gpufilter::filters
