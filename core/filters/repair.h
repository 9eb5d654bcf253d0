// Filters that mend a DEM: its noise, and its voids.
#pragma once

#include <array>
#include <cmath>

#include "core/filters/terrain.h"
#include "core/kernels/angles.h"

namespace gpufilter::filters {

/// A gradient with the cosine of its slope, which are the first three planes of the steps below.
template <class Real>
struct Facet {
  Real p;
  Real q;
  Real cosine;

  template <size_t Planes>
  static GPUFILTER_HD Facet of(const std::array<Real, Planes>& cell) {
    return {cell[0], cell[1], cell[2]};
  }

  /// 4(cos φ − cos angle)² with the sign of that difference, where φ is the angle between the
  /// normals and `cone` is 2 − 2 cos angle. The distance between them keeps digits that cos φ would
  /// lose.
  [[nodiscard]] GPUFILTER_HD Real likeness(const Facet& other, float cone) const {
    const Real east = other.p * other.cosine - p * cosine;
    const Real north = other.q * other.cosine - q * cosine;
    const Real up = other.cosine - cosine;
    const Real room = cone - east * east - north * north - up * up;
    return room * std::abs(room);
  }
};

/// The first step of `smooth_terrain`: one member of each cell's Facet.
struct RoughFacet {
  static constexpr Measure kMeasure = Measure::plane;

  int member;

  template <class Real>
  GPUFILTER_HD Real operator()(const Gradient<Real>& found) const {
    const bool valid = found.squared() < std::numeric_limits<Real>::infinity();
    const Gradient<Real> plane{valid ? found.p : 0, valid ? found.q : 0};
    const Real lean = member == 0 ? plane.p : plane.q;
    return member == 2 ? plane.cosine() : lean;
  }
};

/// The second: each Facet's mean with those like it, and a change of height that starts at 0.
struct SmoothFacet {
  static constexpr Measure kMeasure = Measure::visits;
  static constexpr int kPlanes = 3;

  float cone;  ///< a GPU would convert a double again for each cell

  template <class Real>
  [[nodiscard]] GPUFILTER_HD std::array<Real, 3> terms(const Visit<Real, kPlanes>& visit) const {
    const auto own = Facet<Real>::of(visit.centre);
    const auto other = Facet<Real>::of(visit.cell);
    const Real weight = own.likeness(other, cone);
    return {weight, weight * (other.p - own.p), weight * (other.q - own.q)};
  }

  template <class Real>
  GPUFILTER_HD std::array<Real, 4> operator()(const std::array<Real, kPlanes>& centre,
                                              const std::array<Real, 3>& totals) const {
    const Real weight = totals[0] > 0 ? totals[0] : 1;
    const Gradient<Real> mean{centre[0] + totals[1] / weight, centre[1] + totals[2] / weight};
    return {mean.p, mean.q, mean.cosine(), 0};
  }
};

/// Each iteration: how far a cell must move from the source to lie on its neighbours' facets. Its
/// planes are those of SmoothFacet, and the source.
struct FollowFacets {
  static constexpr Measure kMeasure = Measure::visits;
  static constexpr int kPlanes = 5;

  float cone;
  float most_change;  ///< times the z factor, as the changes are

  template <class Real>
  [[nodiscard]] GPUFILTER_HD std::array<Real, 2> terms(const Visit<Real, kPlanes>& visit) const {
    const auto other = Facet<Real>::of(visit.cell);
    const Real weight = Facet<Real>::of(visit.centre).likeness(other, cone);
    const Real above = (visit.cell[4] - visit.centre[4]) * visit.rise + visit.cell[3];
    const Real change = above - (other.p * visit.east + other.q * visit.north);
    return {weight, weight * change};
  }

  template <class Real>
  GPUFILTER_HD Real operator()(const std::array<Real, kPlanes>& /*centre*/,
                               const std::array<Real, 2>& totals) const {
    const Real change = totals[1] / totals[0];
    return std::abs(change) <= most_change ? change : 0;
  }
};

inline constexpr OwnOption kAngle{
    .key = "angle",
    .label = "Angle (degrees)",
    .help = "Slopes that differ by more than this are not smoothed into one another.",
    .min = 0.01,
    .max = 90,
    .default_value = "15",
    .example = "8"};

inline constexpr OwnOption kIterations{.key = "iterations",
                                       .label = "Iterations",
                                       .help = "How often the heights follow the smoothed slopes.",
                                       .min = 1,
                                       .max = 20,
                                       .default_value = "3",
                                       .example = "10",
                                       .numbers = Numbers::whole};

inline constexpr OwnOption kMaxChange{
    .key = "max_change",
    .label = "Largest change",
    .help = "A cell that would move farther than this, in the heights' unit, keeps its height.",
    .min = 0,
    .max = 1e30,
    .default_value = "0.5",
    .example = "2"};

struct SmoothTerrain {
  static constexpr Declaration kDeclared{
      .name = "smooth_terrain",
      .family = &kTerrain,
      .title = "Feature-preserving smoothing",
      .summary = "Smooths a DEM's slopes, and keeps the breaks between them",
      .help =
          "Removes the roughness of a lidar DEM, but leaves banks, ditches and ridges sharp, after "
          "Sun and Lindsay. Use it before slope, curvature or hydrology.",
      .tags = "terrain, denoise, edge preserving, lidar, normals, dem",
      .options = {&kAngle, &kIterations, &kMaxChange, &kZFactor},
      .window = WindowRule{.max_side = 301, .default_extent = "11"},
      .centre = Centre::needed,
      .result = Quantity::level,
      .empty_window_is_valid = true,
      .on_ground = true};
  static constexpr Measure kMeasure = Measure::visits;
  static constexpr int kPlanes = 2;  ///< the source, and its change

  Unscale unscale;
  double per_z_factor;

  static PlaneId plan(auto& planner) {
    const double z_factor = planner.number(kZFactor);
    const auto cone =
        static_cast<float>(2 - 2 * std::cos(planner.number(kAngle) * kRadiansPerDegree));
    const auto rough = [&](int member) {
      return planner.working_plane(RoughFacet{member}, {.window = Window{}});
    };
    const PassOptions facets{.over = rough(0), .beside = {rough(1), rough(2)}};
    const auto smooth = [&](int part) {
      return planner.working_plane(SmoothFacet{cone}, facets, part);
    };

    PassOptions neighbours{.over = smooth(0),
                           .beside = {smooth(1), smooth(2), smooth(3), planner.input()},
                           .window = Window{.shape = Shape::annulus, .outer = {1.5, 1.5}}};
    PlaneId& change = neighbours.beside[2];
    const FollowFacets follow{cone,
                              static_cast<float>(planner.number(kMaxChange) * std::abs(z_factor))};
    for (int done = 0; done < planner.number(kIterations); ++done) {
      change = planner.working_plane(follow, neighbours);
    }

    // The last pass needs a window only to find the invalid cells in it.
    PassOptions last{.beside = {change}};
    if (planner.nodata() != NodataPolicy::propagate) last.window = Window::one_cell();
    return planner.pass(SmoothTerrain{Unscale::of(planner.encoding()), 1 / z_factor}, last);
  }

  template <class Real>
  GPUFILTER_HD Real operator()(const std::array<Real, kPlanes>& cell) const {
    return unscale(cell[0]) + cell[1] * static_cast<Real>(per_z_factor);
  }
};

struct FillVoids {
  static constexpr Declaration kDeclared{
      .name = "fill_voids",
      .family = &kTerrain,
      .title = "Fill voids",
      .summary = "Interpolates across voids that have data on all sides",
      .help =
          "An invalid cell is filled only if each of the eight directions meets a valid one within "
          "the radius, so coasts and collars don't grow. Valid cells keep their values.",
      .tags = "terrain, nodata, hole, gap, interpolate, inpaint, dem",
      .window = window_of_rays(RayRule::Kind::compass, "30"),
      .centre = Centre::kept,
      .result = Quantity::source_value,
      .on_ground = true};
  static constexpr Measure kMeasure = Measure::nearest;

  static PlaneId plan(auto& planner) { return planner.pass(FillVoids{}); }

  template <class Real>
  GPUFILTER_HD Real operator()(const std::array<Nearest<Real>, 8>& around) const {
    // Rises from one of the values keep level ground level.
    const Real origin = around[0].value;
    Real rises = 0;
    Real weights = 0;
    GPUFILTER_UNROLL
    for (int ray = 0; ray < 4; ++ray) {
      const auto [u, near_u] = around[ray];
      const auto [v, near_v] = around[ray + 4];
      rises += near_u * near_v * ((u - origin) + (v - u) * (near_v / (near_u + near_v)));
      weights += near_u * near_v;
    }
    return origin + rises / weights;
  }
};

inline constexpr FilterList<SmoothTerrain, FillVoids> kRepairFilters;
inline constexpr FilterList<RoughFacet, SmoothFacet, FollowFacets> kRepairSteps;

}  // namespace gpufilter::filters
