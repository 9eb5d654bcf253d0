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
GPUFILTER_HD void store_surfaces(const Lanes& lanes, const ManyOutputs& outputs,
                                 const Axes<Real>& axes, const Found& found) {
  constexpr Measure kMeasure = Degree == 1 ? Measure::plane : Measure::quadratic;
  for (int i = 0; i < outputs.count; ++i) {
    const Output& output = outputs[i];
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
  ManyOutputs outputs;

  template <class Lanes>
  GPUFILTER_HD void operator()(const Lanes& lanes) const {
    const auto around = [centre = &values(lanes.x + 1, lanes.y + 1), pitch = values.pitch](int at) {
      return [=](int dx, int dy) { return centre[dy * pitch + dx + at]; };
    };
    LaneArrays<Lanes, Real, 2> found;
    int partial = members == kAllHornMembers ? 0 : 1;
    for_lanes<Lanes>([&](int lane, int column) {
      found.set(lane, whole_horn<Real>(around(column)));
      partial |= std::isnan(found.get(lane)[0]) ? 1 : 0;
    });
    if (partial != 0) {
      for_lanes<Lanes>([&](int lane, int column) {
        const auto whole = found.get(lane);
        const auto own = partial_horn<Real>(members, around(column));
        const bool keeps = !std::isnan(whole[0]) & (members == kAllHornMembers);
        found.set(lane, {keeps ? whole[0] : own[0], keeps ? whole[1] : own[1]});
      });
    }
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

/// A Solver for sums in doubles. Others may return false, to store nothing.
struct ExactSolver {
  template <int Degree, class Lanes>
  GPUFILTER_HD bool solve(const PowerSums<double, Degree, true>& sums, const Lanes& /*lanes*/,
                          const Sink& /*sink*/, Derivatives<double, Degree>& found) const {
    found = gpufilter::solve(sums, kSingular<Degree>);
    return true;
  }
};

/// Stores the rows from `top` on.
template <class Real, int Degree, class Solver, class Sum>
struct Finish {
  static constexpr int kGpuLanes = 1;

  Sum sum;
  Solver solver;
  RowAxes<Real> axes;
  ManyOutputs outputs;
  int top;

  template <class Lanes>
  GPUFILTER_HD void operator()(Lanes lanes) const {
    const auto totals = sum(lanes);
    lanes.y += top;
    LaneArrays<Lanes, Real, std::tuple_size_v<Derivatives<Real, Degree>>> found;
    bool stores = true;
    for_lanes<Lanes>([&](int lane, int /*column*/) {
      Derivatives<Real, Degree> own{};
      stores = solver.solve(PowerSums<Real, Degree, true>{totals.get(lane)}, lanes,
                            outputs.first.sink, own);
      found.set(lane, own);
    });
    if (stores) store_surfaces<Degree>(lanes, outputs, axes.at(lanes.y), found);
  }
};

template <class Real, int Degree, class Machine, class Solver>
void fit_of_degree(Machine& machine, const Solver& solver, const KernelJob& job, Arena& arena) {
  const Pass& pass = *job.pass;
  const Window& window = pass.window;
  const auto axes = RowAxes<Real>::place(machine, job, arena);
  const auto outputs = ManyOutputs::place(machine, job.outputs, arena);
  const auto finish = [&]<class Sum>(const Sum& sum, int top, int rows) {
    machine.lanes(job.sink().width, rows,
                  Finish<Real, Degree, Solver, Sum>{sum, solver, axes, outputs, top});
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
    return finish(
        SumRuns<Real, Degree>{columns, machine.place(pass.runs, arena),
                              static_cast<int>(pass.runs.size()), window.radius_x(), window.radius_y()},
        0, job.sink().height);
  }

  using Across = SumRow<Real, Degree>;
  const int group = group_for(window.width);
  const size_t words =
      PowerSums<Real, Degree, false>::kSize + (group > 0 ? Across::Grid::Sums::kSize : 0);
  const auto fitting = static_cast<int>(machine.strip_bytes() / (words * sizeof(Real) * width));
  const int strip = std::clamp(fitting, 1, job.sink().height);
  Across across{SumGrid<Real, Degree, false>::take(machine, width, strip, arena), window.width};
  if (group > 0) across.groups = Across::Grid::take(machine, width - group + 1, strip, arena);
  across.group = group;
  for (int top = 0; top < job.sink().height && !arena.measuring(); top += strip) {
    const int rows = std::min(strip, job.sink().height - top);
    keep(across.columns, rows, Down{columns, top, 1, window.height});
    if (group > 0) keep(across.groups, rows, Across{across.columns, group});
    finish(across, top, rows);
  }
}

/// For a pass that isn't Horn's.
template <class Real, class Machine, class Solver>
void fit(Machine& machine, const Solver& solver, const KernelJob& job, Arena& arena) {
  if (job.pass->measure == Measure::plane) return fit_of_degree<Real, 1>(machine, solver, job, arena);
  fit_of_degree<Real, 2>(machine, solver, job, arena);
}

template <class Machine>
void fit_in_doubles(Machine& machine, const KernelJob& job, Arena& arena) {
  if (!job.pass->is_horn()) return fit<double>(machine, ExactSolver{}, job, arena);
  machine.lanes(job.sink().width, job.sink().height,
                Horn<double>{machine.template padded<double>(job.source, job, arena),
                             horn_members(job.pass->window),
                             RowAxes<double>::place(machine, job, arena),
                             ManyOutputs::place(machine, job.outputs, arena)});
}

}  // namespace gpufilter::fit_steps
