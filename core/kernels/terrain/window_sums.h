// The PowerSums of windows. See lanes.h for a Machine.
//
// A window's sums are those of its columns. A long column adds up groups of rows, which are aligned
// to the raster, and a wide rectangle groups of columns. So the cost grows with the root of a side.
#pragma once

#include <bit>
#include <cmath>

#include "core/kernels/terrain/least_squares.h"

namespace gpufilter::fit_steps {

/// PowerSums for each cell of a grid, with a row of the matrix for each of their words.
template <class Real, int Degree, bool Wide>
struct SumGrid {
  using Sums = PowerSums<Real, Degree, Wide>;
  template <class Lanes>
  using Totals = LaneArrays<Lanes, Real, Sums::kSize>;

  Matrix<Real> words;

  template <class Machine>
  static SumGrid take(Machine& machine, int width, int height, Arena& arena) {
    return {machine.template matrix<Real>(width, height * Sums::kSize, arena)};
  }

  /// Adds the sums from (x, y) on to the lanes' `totals`, as PowerSums::add does.
  template <bool IntoWide, class Lanes, int Size>
  GPUFILTER_HD void add_to(LaneArrays<Lanes, Real, Size>& totals, int x, int y, int shift) const {
    const Real* const first = &words(x, y * Sums::kSize);
    const int pitch = words.pitch;
    for_lanes<Lanes>([&](int lane, int column) {
      PowerSums<Real, Degree, IntoWide> total{totals.get(lane)};
      total.add(Sums{array_of<Real, Sums::kSize>([&](int i) { return first[i * pitch + column]; })},
                static_cast<Real>(shift));
      totals.set(lane, total.words);
    });
  }

  template <class Lanes>
  GPUFILTER_HD void keep(const Lanes& lanes, const Totals<Lanes>& totals) const {
    unrolled<Sums::kSize>([&](int i) {
      Real* const first = &words(lanes.x, lanes.y * Sums::kSize + i);
      for_lanes<Lanes>([&](int lane, int column) { first[column] = totals.elements[i][lane]; });
    });
  }
};

/// Fills a grid with `sum(lanes)`.
template <class Grid, class Sum>
struct Keep {
  static constexpr int kGpuLanes = 1;

  Grid grid;
  Sum sum;

  template <class Lanes>
  GPUFILTER_HD void operator()(const Lanes& lanes) const {
    grid.keep(lanes, sum(lanes));
  }
};

/// How many cells of a side are summed as one: a power of two, or 0 where groups don't pay.
inline int group_for(int side) {
  return side < 32 ? 0 : static_cast<int>(std::bit_ceil(static_cast<unsigned>(std::sqrt(side))));
}

/// The padded source's columns, with their groups of rows.
template <class Real, int Degree>
struct Columns {
  using Grid = SumGrid<Real, Degree, false>;

  Matrix<Real> values;
  Grid groups{};  ///< each about its middle row
  int group = 0;
  int lead = 0;  ///< the row of the first group

  /// The `length` rows from `first`, about the row `origin`.
  template <class Lanes>
  [[nodiscard]] GPUFILTER_HD auto sum(int x, int first, int length, int origin) const {
    typename Grid::template Totals<Lanes> totals{};
    for (int row = first; row < first + length;) {
      if (group > 0 && ((row - lead) & (group - 1)) == 0 && row + group <= first + length) {
        groups.template add_to<false>(totals, x, (row - lead) / group, row + group / 2 - origin);
        row += group;
        continue;
      }
      const Real* const cells = &values(x, row);
      for_lanes<Lanes>([&](int lane, int column) {
        typename Grid::Sums total{totals.get(lane)};
        total.add_cell(cells[column], 0, static_cast<Real>(row - origin));
        totals.set(lane, total.words);
      });
      ++row;
    }
    return totals;
  }
};

/// Row y of the lanes takes `length` rows, from `top + y * step`, about their middle.
template <class Real, int Degree>
struct SumColumn {
  Columns<Real, Degree> columns;
  int top;
  int step;
  int length;

  template <class Lanes>
  GPUFILTER_HD auto operator()(const Lanes& lanes) const {
    const int first = top + lanes.y * step;
    return columns.template sum<Lanes>(lanes.x, first, length, first + length / 2);
  }
};

/// `length` columns of the window's height, about their middle.
template <class Real, int Degree>
struct SumRow {
  using Grid = SumGrid<Real, Degree, true>;

  SumGrid<Real, Degree, false> columns;
  int length;
  Grid groups{};  ///< one from each column on
  int group = 0;

  template <class Lanes>
  GPUFILTER_HD auto operator()(const Lanes& lanes) const {
    typename Grid::template Totals<Lanes> totals{};
    int done = 0;
    for (; group > 0 && done + group <= length; done += group) {
      groups.template add_to<true>(totals, lanes.x + done, lanes.y, done + group / 2 - length / 2);
    }
    for (; done < length; ++done) {
      columns.template add_to<true>(totals, lanes.x + done, lanes.y, done - length / 2);
    }
    return totals;
  }
};

/// A window of any shape.
template <class Real, int Degree>
struct SumRuns {
  Columns<Real, Degree> columns;
  const Run* runs;
  int run_count;
  int radius_x;
  int radius_y;

  template <class Lanes>
  GPUFILTER_HD auto operator()(const Lanes& lanes) const {
    typename SumGrid<Real, Degree, true>::template Totals<Lanes> totals{};
    const int origin = lanes.y + radius_y;
    for (int i = 0; i < run_count; ++i) {
      const Run run = runs[i];
      const auto own = columns.template sum<Lanes>(lanes.x + radius_x + run.dx, origin + run.dy,
                                                   run.length, origin);
      for_lanes<Lanes>([&](int lane, int /*column*/) {
        PowerSums<Real, Degree, true> total{totals.get(lane)};
        total.add(PowerSums<Real, Degree, false>{own.get(lane)}, static_cast<Real>(run.dx));
        totals.set(lane, total.words);
      });
    }
    return totals;
  }
};

}  // namespace gpufilter::fit_steps
