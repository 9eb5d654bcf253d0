// Primitive::fit. See lanes.h for a Machine.
#pragma once

#include <algorithm>

#include "core/filters/all.h"
#include "core/kernels/terrain/horn.h"
#include "core/kernels/terrain/whole_rectangles.h"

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
  /// On a GPU the rare solution in doubles must not set the registers of all.
  static constexpr int kBlocks = sizeof(Real) == sizeof(float) ? 4 : 0;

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
