// Primitive::fit. See lanes.h for a Machine.
//
// A window's sums are those of its columns. A long column adds up groups of rows, which are aligned
// to the raster, and a wide rectangle groups of columns. So the cost grows with the root of a side.
#pragma once

#include <algorithm>
#include <bit>

#include "core/filters/all.h"
#include "core/kernels/terrain/least_squares.h"

namespace gpufilter::fit_steps {

/// Stores the surfaces that `found` holds for the lanes.
template <int Degree, class Real, class Lanes, class Found>
GPUFILTER_HD void store_surfaces(const Lanes& lanes, const FitOutputs& outputs,
                                 const Axes<Real>& axes, const Found& found) {
  constexpr Measure kMeasure = Degree == 1 ? Measure::plane : Measure::quadratic;
  for (int i = 0; i < outputs.count; ++i) {
    const Output& output = outputs.all[i];
    with_formula<kMeasure>(output.formula, [&](auto formula) {
      store_lanes<Real>(lanes, output.sink,
                        [&](int lane) { return formula(axes.surface(found.get(lane))); });
    });
  }
}

/// For a pass that `is_horn`.
template <class Real>
struct Horn {
  static constexpr int kGpuLanes = 1;

  Matrix<Real> values;
  unsigned members;
  RowAxes<Real> axes;
  FitOutputs outputs;

  template <class Lanes>
  GPUFILTER_HD void operator()(const Lanes& lanes) const {
    const auto around = [centre = &values(lanes.x + 1, lanes.y + 1), pitch = values.pitch](int at) {
      return [=](int dx, int dy) { return centre[dy * pitch + dx + at]; };
    };
    const Real lacking = members == kAllHornMembers ? 0 : kMissing<Real>;
    auto found = lane_arrays<Lanes, Real, 2>([&](int /*lane*/, int column) {
      const auto whole = whole_horn<Real>(around(column));
      return Derivatives<Real, 1>{whole[0] + lacking, whole[1]};
    });
    mend(found, [&] {
      return lane_arrays<Lanes, Real, 2>(
          [&](int /*lane*/, int column) { return partial_horn<Real>(members, around(column)); });
    });
    store_surfaces<1>(lanes, outputs, axes.at(lanes.y), found);
  }
};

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

/// Past this side, groups are quicker than the short cuts for whole windows.
inline constexpr int kLongestShortCut = 127;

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

/// The same for each row from `top` on, with a short cut for columns that miss no cell.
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
        if constexpr (i >= Sums::kCells)
          return offsets[i - Sums::kCells];
        else if constexpr (i >= Sums::kRises)
          return own[i - Sums::kRises];
        else
          return pivots[column] + 0 * own[0];
      });
    });
    mend(found, [&] { return general(lanes); });
    return found;
  }
};

/// `length` whole columns, about their middle.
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

/// A Solver for sums in doubles. Others may clear `stores`, to store nothing.
struct ExactSolver {
  template <int Degree, class Lanes>
  GPUFILTER_HD Derivatives<double, Degree> operator()(const PowerSums<double, Degree, true>& sums,
                                                      const Lanes& /*lanes*/, const Sink& /*sink*/,
                                                      bool& /*stores*/) const {
    return solve(sums, kSingular<Degree>);
  }
};

/// Stores the rows from `top` on.
template <class Real, int Degree, class Solver, class Sum>
struct Finish {
  static constexpr int kGpuLanes = 1;

  Sum sum;
  Solver solver;
  RowAxes<Real> axes;
  FitOutputs outputs;
  int top;

  template <class Lanes>
  GPUFILTER_HD void operator()(const Lanes& lanes) const {
    const Lanes in_job{lanes.x, lanes.y + top};
    bool stores = true;
    const auto general = [&] {
      const auto totals = sum(lanes);
      return lane_arrays<Lanes, Real, std::tuple_size_v<Derivatives<Real, Degree>>>(
          [&](int lane, int /*column*/) {
            return solver(PowerSums<Real, Degree, true>{totals.get(lane)}, in_job,
                          outputs.all[0].sink, stores);
          });
    };
    const auto found = [&] {
      if constexpr (requires { sum.fit_whole(lanes); }) {
        auto quick = sum.fit_whole(lanes);
        mend(quick, general);
        return quick;
      } else {
        return general();
      }
    }();
    if (stores) store_surfaces<Degree>(in_job, outputs, axes.at(in_job.y), found);
  }
};

template <class Real, int Degree, class Machine, class Solver>
void fit_of_degree(Machine& machine, const Solver& solver, const KernelJob& job, Arena& arena) {
  const Pass& pass = *job.pass;
  const Window& window = pass.window;
  const auto axes = RowAxes<Real>::place(machine, job, arena);
  const auto finish = [&]<class Sum>(const Sum& sum, int top, int rows) {
    FitOutputs::for_groups(job.outputs, [&](const FitOutputs& outputs) {
      machine.lanes(job.sink().width, rows,
                    Finish<Real, Degree, Solver, Sum>{sum, solver, axes, outputs, top});
    });
  };
  const auto keep = [&]<class Grid, class Sum>(const Grid& grid, int rows, const Sum& sum) {
    machine.lanes(grid.words.width, rows, Keep<Grid, Sum>{grid, sum});
  };

  using Down = SumColumn<Real, Degree>;
  Columns<Real, Degree> columns{machine.template padded<Real>(job.source, job, arena)};
  const int width = columns.values.width;
  if (const int group = group_for(window.height); group > 0) {
    const auto lead = static_cast<int>(floor_mod<int64_t>(window.radius_y() - job.rect.y, group));
    const int count = (columns.values.height - lead) / group;
    const auto groups = SumGrid<Real, Degree, false>::take(machine, width, count, arena);
    keep(groups, count, Down{columns, lead, group, group});
    columns = {columns.values, groups, group, lead};
  }
  if (!pass.rectangular()) {
    return finish(SumRuns<Real, Degree>{columns, machine.place(pass.runs, arena),
                                        static_cast<int>(pass.runs.size()), window.radius_x(),
                                        window.radius_y()},
                  0, job.sink().height);
  }

  using Across = SumRow<Real, Degree>;
  const int group = window.width <= kLongestShortCut ? 0 : group_for(window.width);
  const size_t words =
      PowerSums<Real, Degree, false>::kSize + (group > 0 ? Across::Grid::Sums::kSize : 0);
  const auto fitting = static_cast<int>(machine.strip_bytes() / (words * sizeof(Real) * width));
  const int strip = std::clamp(fitting, 1, job.sink().height);
  Across across{SumGrid<Real, Degree, false>::take(machine, width, strip, arena), window.width};
  if (group > 0) across.groups = Across::Grid::take(machine, width - group + 1, strip, arena);
  across.group = group;
  for (int top = 0; top < job.sink().height && !arena.measuring(); top += strip) {
    const int rows = std::min(strip, job.sink().height - top);
    const Down down{columns, top, 1, window.height};
    if (window.height <= kLongestShortCut) {
      keep(across.columns, rows,
           SumShortColumn<Real, Degree>{down, WholeSide<Real>(window.height)});
    } else {
      keep(across.columns, rows, down);
    }
    if (window.width <= kLongestShortCut) {
      finish(SumShortRow<Real, Degree>{across, WholeSide<Real>(window.width),
                                       WholeSide<Real>(window.height)},
             top, rows);
    } else {
      keep(across.groups, rows, Across{across.columns, group});
      finish(across, top, rows);
    }
  }
}

/// For a pass that isn't Horn's.
template <class Real, class Machine, class Solver>
void fit(Machine& machine, const Solver& solver, const KernelJob& job, Arena& arena) {
  if (job.pass->measure == Measure::plane)
    return fit_of_degree<Real, 1>(machine, solver, job, arena);
  fit_of_degree<Real, 2>(machine, solver, job, arena);
}

template <class Machine>
void fit_in_doubles(Machine& machine, const KernelJob& job, Arena& arena) {
  if (!job.pass->is_horn()) return fit<double>(machine, ExactSolver{}, job, arena);
  const auto values = machine.template padded<double>(job.source, job, arena);
  const auto axes = RowAxes<double>::place(machine, job, arena);
  FitOutputs::for_groups(job.outputs, [&](const FitOutputs& outputs) {
    machine.lanes(job.sink().width, job.sink().height,
                  Horn<double>{values, horn_members(job.pass->window), axes, outputs});
  });
}

}  // namespace gpufilter::fit_steps
