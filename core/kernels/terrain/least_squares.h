// Fits a plane or a quadratic to the valid cells of a window, from sums of powers.
#pragma once

#include <array>
#include <cmath>

#include "core/kernels/lanes.h"
#include "core/kernels/terrain/axes.h"

namespace gpufilter {

/// One fit serves every measure of a plane, or of a quadratic, that the catalogue offers.
using FitOutputs = FewOutputs<4>;

/// The exponents of x and y. In order they are those of 1, x, y, x², xy, y², x³ and so on.
struct Powers {
  int x = 0;
  int y = 0;

  [[nodiscard]] static constexpr Powers at(int place) {
    int degree = 0;
    while (place > degree) place -= ++degree;
    return {degree - place, place};
  }
  [[nodiscard]] constexpr int place() const { return (x + y) * (x + y + 1) / 2 + y; }
};

/// Over some valid cells, with offsets x and y from an origin: Σ xᵃyᵇ(v − pivot) up to `Degree`,
/// and Σ xᵃyᵇ up to twice that. The pivot starts as one of the cells, so level ground gives exactly
/// 0. Unless they are `Wide`, the cells lie in the origin's column and need no powers of x.
template <class Real, int Degree, bool Wide>
struct PowerSums {
  static constexpr int terms(int degree) {
    return Wide ? (degree + 1) * (degree + 2) / 2 : degree + 1;
  }
  static constexpr Powers powers_at(int place) {
    return Wide ? Powers::at(place) : Powers{0, place};
  }
  static constexpr int place_of(Powers powers) { return Wide ? powers.place() : powers.y; }

  // The places in `words`, after the pivot.
  static constexpr int kRises = 1;
  static constexpr int kCells = kRises + terms(Degree);
  static constexpr int kSize = kCells + terms(2 * Degree);

  std::array<Real, kSize> words;

  /// One cell, which is NaN if it is missing.
  GPUFILTER_HD void add_cell(Real value, Real x, Real y, Real weight = 1) {
    const bool valid = !std::isnan(value);
    words[0] = (valid & (words[kCells] == 0)) ? value : words[0];
    const Real rise = valid ? value - words[0] : 0;
    const Real share = valid ? weight : 0;
    unrolled<terms(2 * Degree)>([&](auto place) {
      constexpr Powers kPowers = powers_at(place);
      const Real power = power_of<kPowers.x>(x) * power_of<kPowers.y>(y);
      words[kCells + place] += power * share;
      if constexpr (place < terms(Degree)) words[kRises + place] += power * weight * rise;
    });
  }

  /// Other cells, whose origin lies `shift` to the right or, if these aren't wide, below.
  template <bool OtherWide>
  GPUFILTER_HD void add(PowerSums<Real, Degree, OtherWide> other, Real shift) {
    using Other = decltype(other);
    words[0] = words[kCells] == 0 ? other.words[0] : words[0];
    const Real lift = other.words[0] - words[0];
    unrolled<Other::terms(Degree)>([&](auto place) {
      other.words[Other::kRises + place] += lift * other.words[Other::kCells + place];
    });
    add_shifted<Degree, kRises, Other::kRises>(other, shift);
    add_shifted<2 * Degree, kCells, Other::kCells>(other, shift);
    if constexpr (Wide && Degree == 2 && sizeof(Real) == sizeof(float)) move_pivot_to_mean();
  }

 private:
  /// A quadratic magnifies the rounding of the sums, which grows with the pivot's distance from the
  /// other cells.
  GPUFILTER_HD void move_pivot_to_mean() {
    const Real mean = words[0] + words[kRises] / std::fmax(words[kCells], Real{1});
    const Real lift = mean - words[0];
    words[0] = mean;
    unrolled<terms(Degree)>(
        [&](int place) { words[kRises + place] -= lift * words[kCells + place]; });
  }

  template <int Exponent>
  static GPUFILTER_HD Real power_of(Real base) {
    if constexpr (Exponent == 0) {
      return 1;
    } else {
      return base * power_of<Exponent - 1>(base);
    }
  }

  static constexpr int binomial(int n, int k) {
    int ways = 1;
    for (int i = 1; i <= k; ++i) ways = ways * (n - i + 1) / i;
    return ways;
  }

  /// By the binomial theorem.
  template <int Most, int To, int From, bool OtherWide>
  GPUFILTER_HD void add_shifted(const PowerSums<Real, Degree, OtherWide>& other, Real shift) {
    unrolled<terms(Most)>([&]<int Place>(std::integral_constant<int, Place> /*place*/) {
      constexpr int kExponent = Wide ? powers_at(Place).x : powers_at(Place).y;
      unrolled<Wide == OtherWide ? kExponent + 1 : 1>([&](auto kept) {
        constexpr int kPlace = PowerSums<Real, Degree, OtherWide>::place_of(
            Wide ? Powers{kept, powers_at(Place).y} : Powers{0, kept});
        constexpr auto kWays = static_cast<Real>(binomial(kExponent, kept));
        words[To + Place] += kWays * power_of<kExponent - kept>(shift) * other.words[From + kPlace];
      });
    });
  }
};

/// From the coefficients of x, y, x², xy and y². At a summit the gradient is only rounding, which
/// must not be taken for a direction.
template <class Real>
GPUFILTER_HD Derivatives<Real, 2> derivatives_of(Real x, Real y, Real xx, Real xy, Real yy) {
  const Real bend = 2 * std::abs(xx) + std::abs(xy) + 2 * std::abs(yy);
  const bool level = std::abs(x) + std::abs(y) < static_cast<Real>(1e-5) * bend;
  return {level ? 0 : x, level ? 0 : y, 2 * xx, xy, 2 * yy};
}

/// As `least` below, it leaves out only the cells that fix no surface, if their sums are exact.
template <int Degree>
inline constexpr double kSingular = Degree == 1 ? 1e-14 : 1e-11;

// These work in `Work`, and give NaN unless the cells fix the surface better than `least`. That is
// 1 for a plane through a whole window, and falls as they near a line or lie to one side.

/// By Cramer's rule, whose numerators are exactly 0 for whole heights with no slope.
template <class Work, class Real>
GPUFILTER_HD Derivatives<Real, 1> solve(const PowerSums<Real, 1, true>& sums, Work least) {
  const auto [pivot, v, xv, yv, n, x, y, xx, xy, yy] =
      array_of<Work, 10>([&](int i) { return sums.words[i]; });
  const Work across = n * xx - x * x;
  const Work down = n * yy - y * y;
  const Work both = n * xy - x * y;
  const Work determinant = across * down - both * both;
  const Work share = determinant > least * (n * xx) * (n * yy) ? 1 / determinant : kMissing<Work>;
  const Work rise_across = n * xv - x * v;
  const Work rise_down = n * yv - y * v;
  return {static_cast<Real>((down * rise_across - both * rise_down) * share),
          static_cast<Real>((across * rise_down - both * rise_across) * share)};
}

/// By Gaussian elimination of the normal equations, which are symmetric.
template <class Work, class Real>
GPUFILTER_HD Derivatives<Real, 2> solve(const PowerSums<Real, 2, true>& sums, Work least) {
  using Sums = PowerSums<Real, 2, true>;
  constexpr int kTerms = Sums::terms(2);
  std::array<std::array<Work, kTerms>, kTerms> rows{};
  auto found = array_of<Work, kTerms>([&](int i) { return sums.words[Sums::kRises + i]; });
  unrolled<kTerms * kTerms>([&](auto entry) {
    constexpr Powers kRow = Powers::at(entry / kTerms);
    constexpr Powers kColumn = Powers::at(entry % kTerms);
    constexpr int kPlace = Powers{kRow.x + kColumn.x, kRow.y + kColumn.y}.place();
    rows[entry / kTerms][entry % kTerms] = sums.words[Sums::kCells + kPlace];
  });

  const auto bounds = array_of<Work, kTerms>([&](int i) { return least * rows[i][i]; });
  std::array<Work, kTerms> shares{};
  unrolled<kTerms>([&]<int Step>(std::integral_constant<int, Step> /*step*/) {
    shares[Step] = rows[Step][Step] > bounds[Step] ? 1 / rows[Step][Step] : kMissing<Work>;
    unrolled<kTerms - Step - 1>([&]<int Below>(std::integral_constant<int, Below> /*below*/) {
      constexpr int kRow = Step + 1 + Below;
      const Work factor = rows[Step][kRow] * shares[Step];
      found[kRow] -= factor * found[Step];
      unrolled<kTerms - kRow>(
          [&](int i) { rows[kRow][kRow + i] -= factor * rows[Step][kRow + i]; });
    });
  });
  unrolled<kTerms - 1>([&](auto done) {
    constexpr int kRow = kTerms - 1 - done;
    unrolled<done>([&](int i) { found[kRow] -= rows[kRow][kRow + 1 + i] * found[kRow + 1 + i]; });
    found[kRow] *= shares[kRow];
  });

  const auto own = array_of<Real, kTerms>([&](int i) { return found[i]; });
  return derivatives_of(own[1], own[2], own[3], own[4], own[5]);
}

}  // namespace gpufilter
