// What the kernels find out about a window, and what a filter's arithmetic may make of it.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>

#include "core/raster/codec.h"
#include "core/system/portable.h"

namespace gpufilter {

/// What a formula needs to know of each window. Each comment names what it is then called with.
enum class Measure : uint8_t {
  sums,       ///< Sums, in `float` or `double`
  moments,    ///< Moments
  comoments,  ///< CoMoments, in `float` or `double`
  /// Three planes give each cell a line: its value at a place, its slope, and that place. The
  /// formula is called with the mean of the window's lines at the centre's place, in `float` or
  /// `double`.
  lines,
  least,                ///< Extremes, of which only `least` is set
  greatest,             ///< Extremes, of which only `greatest` is set
  extremes,             ///< Extremes
  commonest,            ///< Frequencies, whose `winner` is the most frequent value
  commonest_or_centre,  ///< the same, but the centre's value wins a tie
  rarest,               ///< Frequencies, whose `winner` is the least frequent value
  distinct,             ///< Frequencies, without a `winner`
  /// The formula has `term(count)`, which runs on the host, rises, and is 0 for 0. It is called
  /// with Shares.
  shares,
  /// Cooccurrence, in `float` or `double`. The formula has `kNeeds`, with a bit for each
  /// PairSum that it reads. The result is the mean over the directions that have pairs.
  pairs,
  spread,      ///< Spread, in `float` or `double`
  neighbours,  ///< Neighbours
  /// The formula has `exponent(Neighbour)`, in `float` or `double`, which is 0 for the centre and
  /// never more. The result is the window's mean with each weight times e to that power. It may
  /// also have `strength(Moments)`, called once for each window.
  adaptive_mean,
  // Formulas of these work in `float` or `double`.
  plane,      ///< Gradient
  quadratic,  ///< Quadratic
  /// The formula has `term(Horizon)`, of which only `highest` is set. It is called with the total
  /// of those over the rays that have a valid cell, and their number.
  horizon,
  horizons,  ///< the same with all of the Horizon
  nearest,   ///< an array of each compass ray's Nearest, if all have one. It returns a stored value
  /// An array of the centre's stored values in `kPlanes` planes, with NaN for the missing. If the
  /// formula has `terms(Visit)`, which returns an array, it also gets their totals over the cells
  /// whose first term is positive. It may return an array, of which each output takes a part. What
  /// its `look(Around)` returns, if it has that, stands in for the centre's values. If its result
  /// jumps, `kJumps` asks for doubles where they are cheap.
  visits,
  percentile,  ///< no formula: the kernel stores the value at the pass's `q`
  program,     ///< no formula: the kernel stores what the pass's `program` gives
  member,  ///< no formula: the kernel stores 1 if the centre is one of the pass's `members`, or 0
  cell     ///< no formula: the kernel stores the centre
};

/// Weighted sums of a window's valid cells. The functions give unscaled values, or NaN if there is
/// no such value.
template <class Real>
struct Sums {
  Real weight = 0;      ///< Σw, which without weights is the number of cells
  Real stored_sum = 0;  ///< Σw(v − origin)
  Real stored_centre = 0;
  bool empty = false;
  Scaling scaling;
  Real origin = 0;

  [[nodiscard]] GPUFILTER_HD Real total() const {
    return empty ? kMissing<Real> : weight * unscaled(origin) + scaled(stored_sum);
  }
  [[nodiscard]] GPUFILTER_HD Real mean() const { return unscaled(origin + rise()); }
  [[nodiscard]] GPUFILTER_HD Real centre() const { return unscaled(stored_centre); }
  /// The centre minus the mean.
  [[nodiscard]] GPUFILTER_HD Real lead() const { return scaled(stored_centre - origin - rise()); }

 private:
  [[nodiscard]] GPUFILTER_HD Real rise() const {
    return weight == 0 ? kMissing<Real> : stored_sum / weight;
  }
  // Kernels use floats only for sources that have no scale.
  [[nodiscard]] GPUFILTER_HD Real scaled(Real stored) const {
    if constexpr (sizeof(Real) == sizeof(double)) return stored * scaling.factor;
    return stored;
  }
  [[nodiscard]] GPUFILTER_HD Real unscaled(Real stored) const {
    if constexpr (sizeof(Real) == sizeof(double)) return scaling.apply(stored);
    return stored;
  }
};

/// The valid cells of a window that has some, in unscaled values. A formula that needs to know
/// whether the mean is exactly 0 says so with a member `kJumpsAtZeroMean`.
struct Moments {
  double n = 0;
  double mean = 0;
  double variance = 0;  ///< with the divisor n; NaN if the window holds an infinity
  double centre = 0;
  double lead = 0;  ///< the centre minus the mean, more accurate than their difference

  /// From the same figures of the stored values.
  [[nodiscard]] GPUFILTER_HD Moments unscaled(const Scaling& scaling) const {
    return {n, scaling.apply(mean), variance * scaling.factor * scaling.factor,
            scaling.apply(centre), lead * scaling.factor};
  }
};

/// The stored values of two planes, over the cells of a window that are valid in both. Variances
/// have the divisor n. A formula that divides by them says so with a member `kDividesByVariance`.
template <class Real>
struct CoMoments {
  Real first_mean = 0;
  Real second_lead = 0;  ///< the centre minus the mean
  Real first_variance = 0;
  Real second_variance = 0;
  Real covariance = 0;
};

/// Source values as keys (see Codec), which keep them exact in every type.
template <class Key>
struct Extremes {
  Key least = 0;
  Key greatest = 0;
  Key centre = 0;
};

/// Of equally frequent values, the winner is the smallest.
struct Frequencies {
  uint64_t winner = 0;  ///< a key
  int distinct = 0;
};

/// How the valid cells of a window that has some are shared among values.
struct Shares {
  double n = 0;
  double excess = 0;  ///< term(n), minus the sum of each value's term(count)
};

inline double n_log_n(double n) { return n == 0 ? 0 : n * std::log(n); }

/// Sums over the pairs of cells in one direction, whose levels are i and j.
enum PairSum : uint8_t {
  kPairCount,
  kPairGaps,  ///< of |i − j|
  kPairSquaredGaps,
  kPairNearness,       ///< of 1/(1 + (i − j)²), in units of `nearness_unit`
  kPairLevels,         ///< of i + j
  kPairSquaredLevels,  ///< of i² + j²
  kPairSums            ///< how many there are
};

/// Stands among those for the members of Cooccurrence that need the whole matrix.
inline constexpr PairSum kPairShares = kPairSums;

/// A co-occurrence matrix C, which counts each pair in both orders and has some.
template <class Real>
struct Cooccurrence {
  std::array<uint32_t, kPairSums> sums{};
  Real nearness_unit = 0;
  Real squares = 0;      ///< ΣC²
  Real information = 0;  ///< ΣC ln(ΣC/C)

  template <class Number = Real>
  [[nodiscard]] GPUFILTER_HD Number sum(PairSum which) const {
    return static_cast<Number>(sums[which]);
  }
  /// ΣC.
  [[nodiscard]] GPUFILTER_HD Real total() const { return 2 * sum(kPairCount); }
};

/// Unscaled distances from the median of a window that has valid cells.
template <class Real>
struct Spread {
  Real median = 0;  ///< the median of the cells' distances
  Real centre = 0;
};

/// The cells around one centre, as stored values with NaN for the missing.
struct Neighbours {
  const double* centre = nullptr;
  int pitch = 0;
  Scaling scaling;

  /// The cell `dx` columns right and `dy` rows down, within the window's bounds.
  [[nodiscard]] GPUFILTER_HD double at(int dx, int dy) const { return centre[dy * pitch + dx]; }
};

/// One valid cell of a window.
template <class Real>
struct Neighbour {
  Real rise = 0;      ///< its value minus the centre's, unscaled
  Real distance = 0;  ///< from the centre, in cells
  Real strength = 0;  ///< what the formula's `strength` gave for the window
};

// In the rest, heights are unscaled and times the z factor, and lengths are in the heights' unit.

/// Of the least-squares plane through a window's valid cells. NaN if they lie on a line.
template <class Real>
struct Gradient {
  Real p = 0;  ///< the rise eastwards
  Real q = 0;  ///< northwards

  [[nodiscard]] GPUFILTER_HD Real squared() const { return p * p + q * q; }
  /// Of the slope.
  [[nodiscard]] GPUFILTER_HD Real cosine() const { return 1 / std::sqrt(1 + squared()); }
};

/// The least-squares k + px + qy + rx²/2 + sxy + ty²/2. NaN if the valid cells don't fix it.
template <class Real>
struct Quadratic {
  Gradient<Real> gradient;
  Real r = 0;
  Real s = 0;
  Real t = 0;
};

/// The extremes of the tangent of the angle from a centre up to the valid cells of a ray.
template <class Real>
struct Horizon {
  Real highest = 0;
  Real lowest = 0;
};

/// The first valid cell of a ray.
template <class Real>
struct Nearest {
  Real value = 0;     ///< as stored
  Real nearness = 0;  ///< in inverse proportion to its distance
};

/// The stored values around a centre, with NaN for the missing.
template <class Real, int Planes>
struct Around {
  std::array<const Real*, Planes> centres;
  int pitch;

  /// The cell `dx` columns right and `dy` rows down, within the window's bounds.
  [[nodiscard]] GPUFILTER_HD Real at(int dx, int dy, int plane = 0) const {
    return centres[plane][dy * pitch + dx];
  }
};

/// One cell of a window and the centre, as each plane stores them.
template <class Real, int Planes, size_t Known = Planes>
struct Visit {
  std::array<Real, Known> centre;
  std::array<Real, Planes> cell;
  Real east;  ///< from the centre to the cell
  Real north;
  Real rise;  ///< the height of one stored unit of the filter's source
};

// A formula returns an unscaled number, NaN for no result, or one of these, which stay exact.

template <class Key>
struct SourceValue {
  Key key;
};

template <class Key>
struct Difference {
  Key key;
  Key minus;
};

/// For Measure::spread: the median if `takes_median`, and else the centre.
struct MedianOrCentre {
  bool takes_median;
};

}  // namespace gpufilter
