// The reduction of Measure::comoments. See reductions.h for its members.
#pragma once

#include <cmath>

#include "core/kernels/finish.h"
#include "core/kernels/slide.h"
#include "core/run/execute.h"

namespace gpufilter {

/// Sums of each plane's rises above a pivot, of their squares and of their products. A pivot starts
/// as one of the cells, so a constant window gives exactly 0, and `settle` moves it to the mean.
template <class Real>
struct PivotedCoMoments {
  using Monoid = PivotedCoMoments;
  struct alignas(2 * sizeof(Real)) Cell {
    Real first;  ///< NaN if either is missing
    Real second;
  };
  struct Sums {
    Real pivot;
    Real rises;
    Real squares;

    /// The same `n` cells, about another pivot.
    [[nodiscard]] GPUFILTER_HD Sums about(Real other, Real n) const {
      const Real shift = pivot - other;
      const Real moved = fused(n, shift, rises);
      return {other, moved, fused(shift, rises + moved, squares)};
    }
    [[nodiscard]] GPUFILTER_HD Sums plus(Real more_rises, Real more_squares) const {
      return {pivot, rises + more_rises, squares + more_squares};
    }
    [[nodiscard]] GPUFILTER_HD Sums with(Real rise) const {
      return {pivot, rises + rise, fused(rise, rise, squares)};
    }
  };
  struct alignas(16) State {
    Sums first;
    Sums second;
    Real products;
    Real n;  ///< in a float it may be off by one, in the largest windows only
  };

  CellReader second_source;
  /// It finishes these itself, as its states are too large to keep for that.
  FewOutputs<2> outputs;
  int* unfinished = nullptr;

  /// Calls `run` with each of the reductions that serve the job.
  template <class Run>
  static void for_job(const KernelJob& job, int* unfinished, const Run& run) {
    FewOutputs<2>::for_groups(job.outputs, [&](const FewOutputs<2>& outputs) {
      run(PivotedCoMoments{job.beside.at(0), outputs, unfinished});
    });
  }

  static GPUFILTER_HD State add(State state, Cell cell) {
    if (std::isnan(cell.first)) return state;
    if (state.n == 0) {
      state.first.pivot = cell.first;
      state.second.pivot = cell.second;
    }
    const Real first = cell.first - state.first.pivot;
    const Real second = cell.second - state.second.pivot;
    return {state.first.with(first), state.second.with(second),
            fused(first, second, state.products), state.n + 1};
  }

  /// The pivots are those of the state with more cells.
  static GPUFILTER_HD State combine(const State& a, const State& b) {
    const State more = a.n >= b.n ? a : b;
    const State fewer = about(a.n >= b.n ? b : a, more.first.pivot, more.second.pivot);
    return {more.first.plus(fewer.first.rises, fewer.first.squares),
            more.second.plus(fewer.second.rises, fewer.second.squares),
            more.products + fewer.products, a.n + b.n};
  }

  static GPUFILTER_HD State settle(const State& state) {
    const Real share = share_of(state.n);
    return about(state, fused(state.first.rises, share, state.first.pivot),
                 fused(state.second.rises, share, state.second.pivot));
  }

  [[nodiscard]] GPUFILTER_HD Cell prepare(const CellReader& source, int x, int y) const {
    const auto first = source.raw<Real>(x, y);
    const auto second = second_source.raw<Real>(x, y);
    return {std::isnan(second) ? second : first, second};
  }

  GPUFILTER_HD void finish(const State& state, int x, int y) const {
    const Real share = share_of(state.n);
    const Real first = state.first.rises * share;
    const Real second = state.second.rises * share;
    const CoMoments<Real> window{
        .first_mean = state.first.pivot + first,
        .second_lead = second_source.raw_inside<Real>(x, y) - state.second.pivot - second,
        .first_variance = fused(-first, state.first.rises, state.first.squares) * share,
        .second_variance = fused(-second, state.second.rises, state.second.squares) * share,
        .covariance = fused(-first, state.second.rises, state.products) * share};
    const bool finite = std::isfinite(window.first_variance + window.second_variance);
    const bool tiny = kFloats && (may_vanish(state.first) || may_vanish(state.second));
    unrolled<2>([&](int i) {
      const Output& output = outputs.all[i];
      if (i >= outputs.count || output.sink.policy_decides(x, y)) return;
      bool in_range = finite;
      Real result = 0;
      with_formula<Measure::comoments>(output.formula, [&]<class Type>(const Type& formula) {
        if constexpr (requires { Type::kDividesByVariance; }) in_range = in_range && !tiny;
        result = formula(window);
      });
      if (kFloats && !in_range) return give_up(unfinished, output, x, y);
      output.sink.store(x, y, in_range && state.n > 0 ? result : kMissing<Real>);
    });
  }

 private:
  static constexpr bool kFloats = sizeof(Real) == sizeof(float);

  /// Whether the cells are so small that floats may have lost their squares.
  static GPUFILTER_HD bool may_vanish(const Sums& sums) {
    const Real size = std::abs(sums.pivot) + std::abs(sums.rises);
    return size != 0 && size < 1e-9F && sums.squares < 1e-25F;
  }

  static GPUFILTER_HD State about(const State& state, Real first_pivot, Real second_pivot) {
    const Sums first = state.first.about(first_pivot, state.n);
    const Real products =
        fused(state.first.pivot - first_pivot, state.second.rises,
              fused(state.second.pivot - second_pivot, first.rises, state.products));
    return {first, state.second.about(second_pivot, state.n), products, state.n};
  }
};

}  // namespace gpufilter
