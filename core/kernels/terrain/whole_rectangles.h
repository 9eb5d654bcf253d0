// Short cuts for fits of rectangles that miss no cell, whose sums of offsets are known.
#pragma once

#include <array>
#include <cmath>

#include "core/kernels/terrain/window_sums.h"

namespace gpufilter::fit_steps {

/// Past this side, groups are quicker than the short cuts for whole windows.
inline constexpr int kLongestShortCut = 127;

/// One side of a rectangle that misses no cell, with offsets t from its middle.
template <class Real>
struct WholeSide {
  Real cells;
  Real squares;      ///< Σt²
  Real fourths;      ///< Σt⁴
  Real mean_square;  ///< of t, times 3, which makes it whole
  Real per_line;     ///< 1 / Σt²
  Real per_bend;     ///< 3 / Σ(3t² − mean_square)²

  explicit WholeSide(int length) {
    const double n = length;
    const double second = n * (n * n - 1) / 12;
    cells = static_cast<Real>(n);
    squares = static_cast<Real>(second);
    fourths = static_cast<Real>(second * (3 * n * n - 7) / 20);
    mean_square = static_cast<Real>((n * n - 1) / 4);
    per_line = static_cast<Real>(1 / second);
    per_bend = static_cast<Real>(5 / (second * (n * n - 4)));
  }
};

/// The fit of a whole rectangle, over which 1, x, y, 3x² − mean, xy and 3y² − mean are orthogonal.
/// `rises` are those of PowerSums.
template <class Real, size_t Terms>
GPUFILTER_HD auto solve_whole(const std::array<Real, Terms>& rises, const WholeSide<Real>& across,
                              const WholeSide<Real>& down) {
  const Real per_row = 1 / down.cells;
  const Real per_column = 1 / across.cells;
  const Real x = rises[1] * across.per_line * per_row;
  const Real y = rises[2] * down.per_line * per_column;
  if constexpr (Terms == 3) {
    return Derivatives<Real, 1>{x, y};
  } else {
    return derivatives_of(
        x, y, (3 * rises[3] - across.mean_square * rises[0]) * across.per_bend * per_row,
        rises[4] * across.per_line * down.per_line,
        (3 * rises[5] - down.mean_square * rises[0]) * down.per_bend * per_column);
  }
}

/// A SumColumn of step 1, with a short cut for columns that miss no cell.
template <class Real, int Degree>
struct SumShortColumn {
  using Sums = PowerSums<Real, Degree, false>;

  SumColumn<Real, Degree> general;
  WholeSide<Real> side;

  template <class Lanes>
  GPUFILTER_HD auto operator()(const Lanes& lanes) const {
    const Matrix<Real>& values = general.columns.values;
    const int radius = general.length / 2;
    const Real* const pivots = &values(lanes.x, general.top + lanes.y + radius);
    LaneArrays<Lanes, Real, Degree + 1> rises{};
    auto y = static_cast<Real>(-radius);
    for (int row = -radius; row <= radius; ++row, ++y) {
      const Real* const cells = &Indexed(pivots)[row * values.pitch];
      for_lanes<Lanes>([&](int lane, int column) {
        const Real rise = cells[column] - pivots[column];
        rises.elements[0][lane] += rise;
        rises.elements[1][lane] += y * rise;
        if constexpr (Degree == 2) rises.elements[2][lane] += y * y * rise;
      });
    }
    auto found = lane_arrays<Lanes, Real, Sums::kSize>([&](int lane, int column) {
      const std::array<Real, 5> offsets{side.cells, 0, side.squares, 0, side.fourths};
      const auto own = rises.get(lane);
      return array_of<Real, Sums::kSize>([&](auto i) {
        if constexpr (i >= Sums::kCells) {
          return offsets[i - Sums::kCells];
        } else if constexpr (i >= Sums::kRises) {
          return own[i - Sums::kRises];
        } else {
          return pivots[column] + 0 * own[0];  // NaN if a cell is missing
        }
      });
    });
    mend(found, [&] { return general(lanes); });
    return found;
  }
};

/// A SumRow with a short cut for windows that miss no cell.
template <class Real, int Degree>
struct SumShortRow : SumRow<Real, Degree> {
  using Column = PowerSums<Real, Degree, false>;
  static constexpr int kTerms = PowerSums<Real, Degree, true>::terms(Degree);

  WholeSide<Real> across;
  WholeSide<Real> down;

  /// NaN for the other windows.
  template <class Lanes>
  [[nodiscard]] GPUFILTER_HD auto fit_whole(const Lanes& lanes) const {
    const int radius = this->length / 2;
    const auto words = array_of<const Real*, Column::kCells + 1>(
        [&](int i) { return &this->columns.words(lanes.x + radius, lanes.y * Column::kSize + i); });
    LaneArrays<Lanes, Real, kTerms + 1> totals{};  // the rises, and the number of cells
    auto x = static_cast<Real>(-radius);
    for (int at = -radius; at <= radius; ++at, ++x) {
      for_lanes<Lanes>([&](int lane, int column) {
        const auto word = [&](int i) { return words[i][at + column]; };
        const Real lift = word(0) - words[0][column];
        const Real rise = word(Column::kRises) + lift * down.cells;
        auto total = totals.get(lane);
        total[0] += rise;
        total[1] += x * rise;
        total[2] += word(Column::kRises + 1);
        if constexpr (Degree == 2) {
          total[3] += x * x * rise;
          total[4] += x * word(Column::kRises + 1);
          total[5] += word(Column::kRises + 2) + lift * down.squares;
        }
        total[kTerms] += word(Column::kCells);
        totals.set(lane, total);
      });
    }
    return lane_arrays<Lanes, Real, kTerms - 1>([&](int lane, int /*column*/) {
      const auto total = totals.get(lane);
      auto found =
          solve_whole(array_of<Real, kTerms>([&](int i) { return total[i]; }), across, down);
      Real size = 0;
      unrolled<kTerms - 1>([&](int i) { size += std::abs(found[i]); });
      const bool whole = (total[kTerms] == across.cells * down.cells) & (size < kSteepest<Real>);
      found[0] = whole ? found[0] : kMissing<Real>;
      return found;
    });
  }
};

}  // namespace gpufilter::fit_steps
