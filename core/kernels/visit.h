// Primitive::visit. See lanes.h for a Machine.
#pragma once

#include <array>
#include <type_traits>

#include "core/filters/all.h"
#include "core/kernels/lanes.h"
#include "core/kernels/terrain/axes.h"

namespace gpufilter::visit_steps {

inline constexpr int kMostGpuLanes = 4;
using VisitOutputs = FewOutputs<4>;

template <class Type>
concept Looks = requires(Type type) { type.look(Around<double, Type::kPlanes>{}); };

/// What a formula knows of a centre before it visits any cell.
template <class Type, class Real>
GPUFILTER_HD auto known_from(const Type& formula, const Around<Real, Type::kPlanes>& around) {
  if constexpr (Looks<Type>) {
    return formula.look(around);
  } else {
    return array_of<Real, Type::kPlanes>([&](int plane) { return around.at(0, 0, plane); });
  }
}

template <class Type>
inline constexpr size_t kKnown =
    std::tuple_size_v<decltype(known_from(Type{}, Around<double, Type::kPlanes>{}))>;

template <class Type>
concept HasTerms =
    requires(Type type) { type.terms(Visit<double, Type::kPlanes, kKnown<Type>>{}); };

/// Stores `result(lane)`, or each output's part of it.
template <class Real, class Lanes, class Result>
GPUFILTER_HD void store(const Lanes& lanes, const VisitOutputs& outputs, const Result& result) {
  if constexpr (std::is_same_v<decltype(result(0)), Real>) {
    for (int i = 0; i < outputs.count; ++i) store_lanes<Real>(lanes, outputs.all[i].sink, result);
  } else {
    constexpr int kParts = std::tuple_size_v<decltype(result(0))>;
    const auto parts =
        lane_arrays<Lanes, Real, kParts>([&](int lane, int) { return result(lane); });
    for (int i = 0; i < outputs.count; ++i) {
      unrolled<kParts>([&](int part) {
        if (outputs.all[i].formula.part == part)
          lanes.store(outputs.all[i].sink, parts.elements[part]);
      });
    }
  }
}

/// For a formula of the centre alone, which needs no padded copy of its planes.
template <class Type, class Real>
struct Pointwise {
  static constexpr int kGpuLanes = 8;

  Type formula;
  std::array<CellReader, Type::kPlanes> planes;
  VisitOutputs outputs;

  template <class Lanes>
  GPUFILTER_HD void operator()(const Lanes& lanes) const {
    LaneArrays<Lanes, Real, Type::kPlanes> centres;
    unrolled<Type::kPlanes>(
        [&](int i) { lanes.load(planes[i], outputs.all[0].sink.width, centres.elements[i]); });
    const Type own = formula;
    store<Real>(lanes, outputs, [&](int lane) { return own(centres.get(lane)); });
  }
};

template <class Type, class Real>
struct Visitor {
  static constexpr int kPlanes = Type::kPlanes;
  static constexpr int kGpuLanes = HasTerms<Type> ? kMostGpuLanes : 1;

  Type formula;
  std::array<const Real*, kPlanes> planes;  ///< padded, from the first result's own cell
  int pitch;
  const Run* runs;
  int run_count;
  RowAxes<Real> axes;
  VisitOutputs outputs;

  template <class Lanes>
  GPUFILTER_HD void operator()(const Lanes& lanes) const {
    const auto rows_from = [&](int offset) {
      return array_of<const Real*, kPlanes>(
          [&](int i) { return &Indexed(planes[i])[lanes.y * pitch + lanes.x + offset]; });
    };
    const Type own = formula;
    const auto rows = rows_from(0);
    const auto known = lane_arrays<Lanes, Real, kKnown<Type>>([&](int /*lane*/, int column) {
      const auto centres = array_of<const Real*, kPlanes>([&](int i) { return rows[i] + column; });
      return known_from(own, Around<Real, kPlanes>{centres, pitch});
    });
    if constexpr (HasTerms<Type>) {
      const auto totals = sum<Lanes>(own, axes.at(lanes.y), known, rows_from);
      store<Real>(lanes, outputs, [&](int lane) { return own(known.get(lane), totals.get(lane)); });
    } else {
      store<Real>(lanes, outputs, [&](int lane) { return own(known.get(lane)); });
    }
  }

 private:
  template <class Lanes, class Known, class RowsFrom>
  [[nodiscard]] GPUFILTER_HD auto sum(const Type& own, const Axes<Real>& ground, const Known& known,
                                      const RowsFrom& rows_from) const {
    using Cell = Visit<Real, kPlanes, kKnown<Type>>;
    constexpr int kTerms = std::tuple_size_v<decltype(own.terms(Cell{}))>;
    LaneArrays<Lanes, Real, kTerms> totals{};
    for (int i = 0; i < run_count; ++i) {
      const Run run = runs[i];
      for (int dy = run.dy; dy < run.dy + run.length; ++dy) {
        const auto rows = rows_from(dy * pitch + run.dx);
        const Real east = ground.east(run.dx, dy);
        const Real north = ground.north(run.dx, dy);
        for_lanes<Lanes>([&](int lane, int column) {
          const auto cell = array_of<Real, kPlanes>([&](int plane) { return rows[plane][column]; });
          const auto terms = own.terms(Cell{known.get(lane), cell, east, north, ground.rise});
          unrolled<kTerms>([&](int term) {
            add_unless(!(terms[0] > 0), totals.elements[term][lane], terms[term]);
          });
        });
      }
    }
    return totals;
  }
};

template <class Real, class Type, class Machine>
auto kernel_for(Machine& machine, const Type& formula, const KernelJob& job, Arena& arena) {
  if constexpr (Looks<Type> || HasTerms<Type>) {
    const Pass& pass = *job.pass;
    Visitor<Type, Real> visitor{.formula = formula,
                                .runs = machine.place(pass.runs, arena),
                                .run_count = static_cast<int>(pass.runs.size()),
                                .axes = RowAxes<Real>::place(machine, job, arena)};
    for (int i = 0; i < Type::kPlanes; ++i) {
      const auto values = machine.template padded<Real>(job.plane(i), job, arena);
      if (arena.measuring()) continue;
      visitor.planes.at(i) = &values(pass.window.radius_x(), pass.window.radius_y());
      visitor.pitch = values.pitch;
    }
    return visitor;
  } else {
    Pointwise<Type, Real> pointwise{.formula = formula};
    for (int i = 0; i < Type::kPlanes; ++i) pointwise.planes.at(i) = job.plane(i);
    return pointwise;
  }
}

template <class Machine>
void visit(Machine& machine, const KernelJob& job, Arena& arena) {
  const auto run = [&](auto kernel) {
    VisitOutputs::for_groups(job.outputs, [&](const VisitOutputs& outputs) {
      kernel.outputs = outputs;
      machine.lanes(job.sink().width, job.sink().height, kernel);
    });
  };
  with_formula_on_host<Measure::visits>(
      job.outputs.front().formula, [&]<class Type>(const Type& formula) {
        if constexpr (!(Machine::kQuickDoubles && requires { Type::kJumps; })) {
          if (job.pass->in_floats) return run(kernel_for<float>(machine, formula, job, arena));
        }
        run(kernel_for<double>(machine, formula, job, arena));
      });
}

}  // namespace gpufilter::visit_steps
