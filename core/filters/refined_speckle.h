// Lee's later speckle filters, which choose among the window's cells so as not to blur edges.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <limits>

#include "core/filters/intensity.h"
#include "core/kernels/median_network.h"

namespace gpufilter::filters {

/// The mean m of some cells, and their sample variance over m².
template <class Real>
struct Speckle {
  Real mean;
  Real variation;

  /// Of `n` cells, from the sums of their rises above `origin` and of the squares of those, which
  /// are in multiples of `unit`.
  static GPUFILTER_HD Speckle from_sums(Real n, Real rises, Real squares, Real origin, Real unit) {
    const Real rise = rises / n;
    const Real spread = squares - rise * rises;
    const Real mean = origin + rise * unit;
    const Real ratio = unit / mean;
    const Real variation = spread / (n - 1) * ratio * ratio;
    return {mean, spread <= 0 ? 0 : variation};
  }

  /// Of the cells that aren't NaN, among which is `origin`. No square leaves the range of the type.
  template <size_t N>
  static GPUFILTER_HD Speckle of(std::array<Real, N> cells, Real origin) {
    Real n = 0;
    Real unit = std::numeric_limits<Real>::min();
    unrolled<N>([&](int i) {
      const bool missing = std::isnan(cells[i]);
      n += missing ? 0 : 1;
      cells[i] = missing ? 0 : cells[i] - origin;
      unit = std::max(unit, std::abs(cells[i]));
    });
    const Real per_unit = 1 / unit;
    Real rises = 0;
    Real squares = 0;
    unrolled<N>([&](int i) {
      const Real rise = cells[i] * per_unit;
      rises += rise;
      squares += rise * rise;
    });
    return from_sums(n, rises, squares, origin, unit);
  }

  /// The estimate with the least mean square error, where speckle alone has the variation `noise`.
  [[nodiscard]] GPUFILTER_HD Real estimate(Real centre, Real noise) const {
    const Real weight = (1 - noise / variation) / (1 + noise);
    return mean + (variation > noise ? weight : 0) * (centre - mean);
  }
};

/// The square of that side around (x, y), row by row.
template <int Side, class Real, int Planes>
GPUFILTER_HD std::array<Real, Side * Side> square_of(const Around<Real, Planes>& around, int x = 0,
                                                     int y = 0) {
  return array_of<Real, Side * Side>(
      [&](int i) { return around.at(x + i % Side - Side / 2, y + i / Side - Side / 2); });
}

struct RefinedLee {
  static constexpr Declaration kDeclared{
      .name = "refined_lee",
      .family = &kSpeckle,
      .title = "Refined Lee",
      .summary = "As lee, over the half of a 7x7 window that lies on the centre's side of an edge",
      .help =
          "Smooths right up to shores and field boundaries without blurring them. It finds the "
          "strength of the speckle itself, so it needs no number of looks. It follows SNAP's.",
      .tags = "sar, radar, despeckle, denoise, edge preserving, snap, sentinel-1",
      .options = {&kValues},
      .window = WindowRule{.max_side = 7, .options = WindowOptions::none, .default_extent = "7"},
      .centre = Centre::needed,
      .result = Quantity::level};
  static constexpr Measure kMeasure = Measure::visits;
  static constexpr int kPlanes = 1;
  static constexpr bool kJumps = true;

  static PlaneId plan(auto& planner) {
    // A preview would shrink the filter's own window.
    return on_intensity(planner, [](auto& inner) {
      return inner.pass(RefinedLee{}, {.window = Window{.width = 7, .height = 7}});
    });
  }

  template <class Real>
  [[nodiscard]] GPUFILTER_HD std::array<Real, 1> look(const Around<Real, kPlanes>& around) const {
    // Of the nine blocks. A sum is NaN if its block misses a cell.
    std::array<Real, 9> sums{};
    std::array<Real, 9> variations{};
    unrolled<9>([&](int block) {
      const auto cells = square_of<3>(around, block % 3 * 2 - 2, block / 3 * 2 - 2);
      unrolled<9>([&](int i) { sums[block] += cells[i]; });
      const Real variation = Speckle<Real>::of(cells, cells[4]).variation;
      const Real counted = sums[block] > 0 ? variation : 0;
      variations[block] = std::isnan(sums[block] + counted) ? kUnknown<Real> : counted;
    });

    const auto [right, down] = side_of_centre(sums);
    auto cells = square_of<7>(around);
    unrolled<49>([&](int i) {
      const int dx = i % 7 - 3;
      const int dy = i / 7 - 3;
      const Real along = right * static_cast<Real>(dx) + down * static_cast<Real>(dy);
      cells[i] = along < 0 ? kMissing<Real> : cells[i];
    });
    const Real centre = around.at(0, 0);
    return {Speckle<Real>::of(cells, centre).estimate(centre, noise_of(variations))};
  }

  template <class Real>
  GPUFILTER_HD Real operator()(const std::array<Real, 1>& found) const {
    return found[0];
  }

 private:
  template <class Real>
  static constexpr Real kUnknown = std::numeric_limits<Real>::infinity();

  /// The mean of the five smallest that are known.
  template <class Real>
  static GPUFILTER_HD Real noise_of(const std::array<Real, 9>& variations) {
    const auto rising = Networks<OneValue<Real>>::sort(variations);
    Real total = 0;
    Real count = 0;
    unrolled<5>([&](int i) {
      total += rising[i] < kUnknown<Real> ? rising[i] : 0;
      count += rising[i] < kUnknown<Real> ? 1 : 0;
    });
    return total / std::max<Real>(count, 1);
  }

  /// The step towards the block across the strongest edge that is like the middle one, or no step
  /// if the window misses a cell.
  template <class Real>
  static GPUFILTER_HD std::array<Real, 2> side_of_centre(const std::array<Real, 9>& sums) {
    Real strongest = -1;
    Real all = sums[4];
    Real right = 0;
    Real down = 0;
    const auto offer = [&](int dx, int dy) {
      const Real first = sums[4 + 3 * dy + dx];
      const Real second = sums[4 - 3 * dy - dx];
      const Real edge = std::abs(first - second);
      const Real sign = std::abs(first - sums[4]) < std::abs(second - sums[4]) ? 1 : -1;
      right = edge > strongest ? sign * static_cast<Real>(dx) : right;
      down = edge > strongest ? sign * static_cast<Real>(dy) : down;
      strongest = std::max(strongest, edge);
      all += edge;
    };
    offer(-1, 0);
    offer(1, -1);
    offer(0, -1);
    offer(-1, -1);
    return {std::isnan(all) ? 0 : right, std::isnan(all) ? 0 : down};
  }
};

/// A step of `lee_sigma`: 0 for a cell that is not bright, 1 for one that is, and 2 for a target.
struct FindTargets {
  static constexpr Measure kMeasure = Measure::visits;
  static constexpr int kPlanes = 1;

  Unscale unscale;
  double bright;

  template <class Real>
  [[nodiscard]] GPUFILTER_HD std::array<Real, 2> look(const Around<Real, kPlanes>& around) const {
    const auto cells = square_of<3>(around);
    const auto is_bright = [&](int i) -> Real {
      return unscale(cells[i]) > static_cast<Real>(bright) ? 1 : 0;
    };
    Real count = 0;
    unrolled<9>([&](int i) { count += is_bright(i); });
    return {is_bright(4), count};
  }

  template <class Real>
  GPUFILTER_HD Real operator()(const std::array<Real, 2>& found) const {
    return found[0] * (found[1] >= 6 ? 2 : 1);
  }
};

/// Its planes are that of FindTargets, the source, and the filtered source.
struct KeepTargets {
  static constexpr Measure kMeasure = Measure::visits;
  static constexpr int kPlanes = 3;

  Unscale unscale;

  template <class Real>
  [[nodiscard]] GPUFILTER_HD std::array<Real, 3> look(const Around<Real, kPlanes>& around) const {
    const auto marks = square_of<3>(around);
    Real targets = 0;
    unrolled<9>([&](int i) { targets += marks[i] == 2 ? 1 : 0; });
    return {marks[4] * targets, unscale(around.at(0, 0, 1)), around.at(0, 0, 2)};
  }

  template <class Real>
  GPUFILTER_HD Real operator()(const std::array<Real, 3>& found) const {
    const auto [near_target, source, filtered] = found;
    return near_target > 0 && !std::isnan(filtered) ? source : filtered;
  }
};

inline constexpr OwnOption kBright{
    .key = "bright",
    .label = "Level of bright targets",
    .help =
        "Clusters of cells above this, in the raster's own units, keep their values. The scene's "
        "98th percentile is usual. If not given, none do.",
    .min = -1e30,
    .max = 1e30,
    .example = "0.5",
    .optional = true};

struct LeeSigma {
  static constexpr Declaration kDeclared{
      .name = "lee_sigma",
      .family = &kSpeckle,
      .title = "Lee sigma",
      .summary =
          "As lee, over the cells that speckle alone could have made from the centre's level",
      .help =
          "Lee's improved sigma filter, at a sigma of 0.9. It keeps edges and lines, and with "
          "bright also ships and buildings. Its ranges are those of 1 to 4 looks.",
      .tags = "sar, radar, despeckle, denoise, edge preserving, snap, sentinel-1",
      .options = {&kLooks, &kBright, &kValues},
      .window = WindowRule{.max_side = kSmallWindow.max_side, .default_extent = "7", .min_side = 3},
      .centre = Centre::needed,
      .result = Quantity::level,
      .empty_window_is_valid = true};
  static constexpr Measure kMeasure = Measure::visits;
  static constexpr int kPlanes = 1;
  static constexpr bool kJumps = true;

  double noise;
  // The range, in multiples of the first estimate, and the variation of the speckle within it.
  double low;
  double high;
  double noise_within;

  static PlaneId plan(auto& planner) {
    constexpr std::array<std::array<double, 3>, 4> kByLooks{
        {{.084, 3.941, .8191}, {.221, 2.744, .5699}, {.313, 2.320, .4624}, {.378, 2.094, .3991}}};
    const double looks = planner.number(kLooks);
    const auto [low, high, eta] = kByLooks.at(std::lround(std::clamp(looks, 1.0, 4.0)) - 1);
    const LeeSigma formula{1 / looks, low, high, eta * eta};
    const auto despeckle = [&](auto& inner) { return inner.pass(formula); };
    const auto bright = planner.given(kBright);
    if (!bright) return on_intensity(planner, despeckle);

    const auto unscale = Unscale::of(planner.encoding());
    auto inner = planner.on(planner.input());
    return planner.pass(
        KeepTargets{unscale},
        {.over = planner.working_plane(FindTargets{unscale, *bright}, {.window = Window{}}),
         .beside = {planner.input(), on_intensity(inner, despeckle)},
         .window = Window{},
         .nodata = NodataPolicy::ignore});
  }

  /// The centre, the first estimate, its inverse, and the ends of the range.
  template <class Real>
  [[nodiscard]] GPUFILTER_HD std::array<Real, 5> look(const Around<Real, kPlanes>& around) const {
    const Real centre = around.at(0, 0);
    const Real level =
        Speckle<Real>::of(square_of<3>(around), centre).estimate(centre, static_cast<Real>(noise));
    return {centre, level, 1 / std::max(level, std::numeric_limits<Real>::min()),
            level * static_cast<Real>(low), level * static_cast<Real>(high)};
  }

  template <class Real>
  [[nodiscard]] GPUFILTER_HD std::array<Real, 3> terms(const Visit<Real, kPlanes, 5>& visit) const {
    const auto [centre, level, per_level, least, most] = visit.centre;
    const Real value = visit.cell[0];
    const Real rise = (value - level) * per_level;
    return {static_cast<Real>(value >= least && value <= most ? 1 : 0), rise, rise * rise};
  }

  template <class Real>
  GPUFILTER_HD Real operator()(const std::array<Real, 5>& known,
                               const std::array<Real, 3>& totals) const {
    const auto [n, rises, squares] = totals;
    const auto within = Speckle<Real>::from_sums(n, rises, n > 1 ? squares : 0, known[1], known[1]);
    const Real estimate = within.estimate(known[0], static_cast<Real>(noise_within));
    return n == 0 ? known[0] : estimate;
  }
};

inline constexpr FilterList<RefinedLee, LeeSigma> kRefinedSpeckleFilters;
inline constexpr FilterList<FindTargets, KeepTargets> kRefinedSpeckleSteps;

}  // namespace gpufilter::filters
