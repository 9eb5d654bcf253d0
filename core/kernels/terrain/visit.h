// Primitive::visit. See lanes.h for a Machine.
#pragma once

#include <array>
#include <type_traits>

#include "core/filters/all.h"
#include "core/kernels/terrain/axes.h"
#include "core/kernels/terrain/lanes.h"

namespace gpufilter::visit_steps {

inline constexpr int kMostGpuLanes = 4;
using VisitOutputs = FewOutputs<4>;

template <class Type, class Real>
struct Visitor {
  static constexpr int kPlanes = Type::kPlanes;
  static constexpr int kGpuLanes = kMostGpuLanes;
  static constexpr bool kHasTerms = requires(Type type) { type.terms(Visit<Real, kPlanes>{}); };

  Type formula;
  std::array<const Real*, kPlanes> planes;  ///< padded, from the first result's own cell
  int pitch;
  const Run* runs;
  int run_count;
  RowAxes<Real> axes;
  VisitOutputs outputs;

  template <class Lanes>
  GPUFILTER_HD void operator()(const Lanes& lanes) const {
    const auto cells_from = [&](int offset) {
      const auto rows = array_of<const Real*, kPlanes>(
          [&](int i) { return &Indexed(planes[i])[lanes.y * pitch + lanes.x + offset]; });
      return [rows](int column) {
        return array_of<Real, kPlanes>([&](int i) { return rows[i][column]; });
      };
    };
    const auto centres =
        lane_arrays<Lanes, Real, kPlanes>([&](int, int column) { return cells_from(0)(column); });
    const Type own = formula;
    if constexpr (kHasTerms) {
      const auto totals = sum<Lanes>(own, axes.at(lanes.y), centres, cells_from);
      store(lanes, [&](int lane) { return own(centres.get(lane), totals.get(lane)); });
    } else {
      store(lanes, [&](int lane) { return own(centres.get(lane)); });
    }
  }

 private:
  template <class Lanes, class Centres, class CellsFrom>
  [[nodiscard]] GPUFILTER_HD auto sum(const Type& own, const Axes<Real>& ground,
                                      const Centres& centres, const CellsFrom& cells_from) const {
    constexpr int kTerms = std::tuple_size_v<decltype(own.terms(Visit<Real, kPlanes>{}))>;
    LaneArrays<Lanes, Real, kTerms> totals{};
    for (int i = 0; i < run_count; ++i) {
      const Run run = runs[i];
      for (int dy = run.dy; dy < run.dy + run.length; ++dy) {
        const auto cell_at = cells_from(dy * pitch + run.dx);
        const Real east = ground.east(run.dx, dy);
        const Real north = ground.north(run.dx, dy);
        for_lanes<Lanes>([&](int lane, int column) {
          const auto terms = own.terms(
              Visit<Real, kPlanes>{centres.get(lane), cell_at(column), east, north, ground.rise});
          unrolled<kTerms>([&](int term) {
            add_unless(!(terms[0] > 0), totals.elements[term][lane], terms[term]);
          });
        });
      }
    }
    return totals;
  }

  template <class Lanes, class Result>
  GPUFILTER_HD void store(const Lanes& lanes, const Result& result) const {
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
};

template <class Real, class Type, class Machine>
void visit_in(Machine& machine, const Type& formula, const KernelJob& job, Arena& arena) {
  const Pass& pass = *job.pass;
  Visitor<Type, Real> visitor{.formula = formula,
                              .runs = machine.place(pass.runs, arena),
                              .run_count = static_cast<int>(pass.runs.size()),
                              .axes = RowAxes<Real>::place(machine, job, arena)};
  for (int i = 0; i < Type::kPlanes; ++i) {
    const auto values =
        machine.template padded<Real>(i == 0 ? job.source : job.beside.at(i - 1), job, arena);
    if (arena.measuring()) continue;
    visitor.planes.at(i) = &values(pass.window.radius_x(), pass.window.radius_y());
    visitor.pitch = values.pitch;
  }
  VisitOutputs::for_groups(job.outputs, [&](const VisitOutputs& outputs) {
    visitor.outputs = outputs;
    machine.lanes(job.sink().width, job.sink().height, visitor);
  });
}

template <class Machine>
void visit(Machine& machine, const KernelJob& job, Arena& arena) {
  with_formula_on_host<Measure::visits>(job.outputs.front().formula, [&](const auto& formula) {
    if (job.pass->in_floats) return visit_in<float>(machine, formula, job, arena);
    visit_in<double>(machine, formula, job, arena);
  });
}

}  // namespace gpufilter::visit_steps
