// The reduction of Measure::lines. See reductions.h for its members.
#pragma once

#include <cmath>

#include "core/kernels/finish.h"
#include "core/kernels/slide.h"
#include "core/run/execute.h"

namespace gpufilter {

/// The sum of some lines, as its slope and its value at a pivot. Intercepts would lose the digits
/// of floats where the lines' places lie far from 0.
template <class Real>
struct PivotedLines {
  using Monoid = PivotedLines;
  struct alignas(16) Cell {
    Real value;  ///< NaN if it is missing
    Real slope;
    Real place;
  };
  struct alignas(8) State {
    Real pivot;
    Real slope;
    Real origin;
    Real rises;  ///< of the lines' values at the pivot, above the origin
    Real n;
  };

  CellReader slopes;
  CellReader second_source;  ///< the places
  int* unfinished = nullptr;

  /// As PivotedCoMoments::for_job.
  template <class Run>
  static void for_job(const KernelJob& job, int* unfinished, const Run& run) {
    run(PivotedLines{job.beside.at(0), job.beside.at(1), unfinished});
  }

  static GPUFILTER_HD State lift(Cell cell) {
    return std::isnan(cell.value) ? State{} : State{cell.place, cell.slope, cell.value, 0, 1};
  }

  /// The flatter sum moves to the other's pivot, so a far place with little slope costs few digits.
  static GPUFILTER_HD State combine(const State& a, const State& b) {
    const bool steeper = std::abs(a.slope) >= std::abs(b.slope);
    const Real moved = fused(steeper ? b.slope : -a.slope, a.pivot - b.pivot, a.rises + b.rises);
    const bool more = a.n >= b.n;
    return {steeper ? a.pivot : b.pivot, a.slope + b.slope, more ? a.origin : b.origin,
            fused(more ? b.n : -a.n, b.origin - a.origin, moved), a.n + b.n};
  }

  /// Moves the origin to the mean.
  static GPUFILTER_HD State settle(const State& state) {
    const Real origin = fused(state.rises, share_of(state.n), state.origin);
    return {state.pivot, state.slope, origin, fused(state.n, state.origin - origin, state.rises),
            state.n};
  }

  [[nodiscard]] GPUFILTER_HD Cell prepare(const CellReader& source, int x, int y) const {
    return {source.raw<Real>(x, y), slopes.raw<Real>(x, y), second_source.raw<Real>(x, y)};
  }

  GPUFILTER_HD void finish(const State& state, const Output& output, int x, int y) const {
    const Real run = second_source.raw_inside<Real>(x, y) - state.pivot;
    const Real mean = fused(fused(state.slope, run, state.rises), share_of(state.n), state.origin);
    if (sizeof(Real) == sizeof(float) && !std::isfinite(mean)) {
      return give_up(unfinished, output, x, y);
    }
    with_formula<Measure::lines>(output.formula, [&](const auto& formula) {
      output.sink.store(x, y, state.n > 0 ? formula(mean) : kMissing<Real>);
    });
  }
};

}  // namespace gpufilter
