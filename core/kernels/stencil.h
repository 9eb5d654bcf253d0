// Kernels that visit each cell of each window. See reduce.h for a Machine.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>

#include "core/kernels/finish.h"
#include "core/kernels/reductions.h"
#include "core/run/arena.h"
#include "core/run/execute.h"

namespace gpufilter {
namespace stencil_steps {

struct Prepare {
  CellReader source;
  Matrix<double> values;
  int radius_x;
  int radius_y;

  GPUFILTER_HD void operator()(int x, int y) const {
    values(x, y) = source.raw<double>(x - radius_x, y - radius_y);
  }
};

/// A Team is the threads that share out one window's runs. Each gets the `total` of all their
/// parts, and stores the same result.
struct Alone {
  static constexpr int kSize = 1;
  static GPUFILTER_HD int member() { return 0; }
  template <class T, class Combine>
  static GPUFILTER_HD T total(const T& own, Combine /*combine*/) {
    return own;
  }
};

struct WeightedSum {
  double sum = 0;
  double weight = 0;
  bool any = false;  ///< whether the window has a valid cell

  GPUFILTER_HD WeightedSum operator+(const WeightedSum& other) const {
    return {sum + other.sum, weight + other.weight, any || other.any};
  }

  /// For OneOutput::finish.
  struct Finisher {
    static GPUFILTER_HD void finish(const WeightedSum& total, const Output& output, int x, int y) {
      finish_sums(total.weight, total.sum, !total.any, output, x, y);
    }
  };
};

/// The windows of a job. In `values`, `weights` and the bells, a window's cells count from its top
/// left corner.
struct Windows {
  Matrix<double> values;
  const Run* runs;
  int run_count;
  Matrix<const double> weights;
  const double* bell_x;
  const double* bell_y;

  [[nodiscard]] GPUFILTER_HD int radius_x() const { return weights.width / 2; }
  [[nodiscard]] GPUFILTER_HD int radius_y() const { return weights.height / 2; }
  [[nodiscard]] GPUFILTER_HD const double& centre(int x, int y) const {
    return values(x + radius_x(), y + radius_y());
  }

  /// Calls `visit(column, row, value)` for this member's valid cells, and with `stand_in` for the
  /// others unless that is NaN. Returns whether any was valid.
  template <class Team, class Visit>
  [[nodiscard]] GPUFILTER_HD bool for_cells(int x, int y, double stand_in,
                                            const Visit& visit) const {
    bool any = false;
    for (int i = Team::member(); i < run_count; i += Team::kSize) {
      const Run run = runs[i];
      const int column = run.dx + radius_x();
      const int top = run.dy + radius_y();
      for (int row = top; row < top + run.length; ++row) {
        double value = values(x + column, y + row);
        if (std::isnan(value)) {
          value = stand_in;
        } else {
          any = true;
        }
        if (!std::isnan(value)) visit(column, row, value);
      }
    }
    return any;
  }

  /// Sums over those cells, with `weigh(column, row, value)` for weights.
  template <class Team, class Weigh>
  [[nodiscard]] GPUFILTER_HD WeightedSum weighted(int x, int y, double stand_in,
                                                  const Weigh& weigh) const {
    WeightedSum total;
    total.any = for_cells<Team>(x, y, stand_in, [&](int column, int row, double value) {
      const double weight = weigh(column, row, value);
      if (weight == 0) return;  // the value may be infinite
      total.sum += weight * value;
      total.weight += weight;
    });
    return Team::total(total, std::plus<WeightedSum>());
  }
};

// Each kernel below has `compute<Team>(x, y)`, which stores one result.

/// Measure::sums, with the window's weights.
template <class Outputs>
struct KernelSums {
  Windows windows;
  Outputs outputs;
  bool missing_is_centre;

  template <class Team>
  GPUFILTER_HD void compute(int x, int y) const {
    if (outputs.policy_decides(x, y)) return;
    const WeightedSum total =
        windows.weighted<Team>(x, y, missing_is_centre ? windows.centre(x, y) : kMissing<double>,
                               [&](int i, int j, double) { return windows.weights(i, j); });
    outputs.finish_undecided(WeightedSum::Finisher{}, total, x, y);
  }
};

/// Measure::neighbours.
template <class Type>
struct EachWindow {
  Windows windows;
  Type formula;
  Sink sink;

  [[nodiscard]] GPUFILTER_HD double value(int x, int y) const {
    return formula(
        Neighbours{&windows.centre(x, y), windows.values.pitch, sink.centre.codec.scaling});
  }

  template <class Team>
  GPUFILTER_HD void compute(int x, int y) const {
    if (!sink.policy_decides(x, y)) sink.store(x, y, value(x, y));
  }
};

/// Weights that add up to less than this are close to underflowing.
inline constexpr double kLeastAdaptiveWeight = 1e-200;

/// Measure::adaptive_mean.
template <class Type>
struct AdaptiveMean {
  static constexpr bool kHasStrength = requires(Type type) { type.strength(Moments{}); };
  static constexpr bool kHasBell = Type::kDeclared.window.value.weights == Weights::gaussian;

  Windows windows;
  Type formula;
  Sink sink;

  template <class Team>
  [[nodiscard]] GPUFILTER_HD double strength(int x, int y) const {
    if constexpr (kHasStrength) {
      using Pivoted = PivotedMoments<double>;
      Pivoted::State state{};
      (void)windows.for_cells<Team>(x, y, kMissing<double>, [&](int, int, double value) {
        state = Pivoted::add(state, value);
      });
      const StoredMoments stored = Pivoted::moments(
          Team::total(state, [](const auto& a, const auto& b) { return Pivoted::combine(a, b); }),
          0);
      return formula.strength(
          Moments{stored.n, stored.mean, stored.variance}.unscaled(sink.centre.codec.scaling));
    }
    return 0;
  }

  template <class Team>
  GPUFILTER_HD void compute(int x, int y) const {
    if (sink.policy_decides(x, y)) return;
    const Scaling& scaling = sink.centre.codec.scaling;
    const double centre = windows.centre(x, y);
    const double own_strength = strength<Team>(x, y);
    const auto exponent = [&](int i, int j, double value) {
      const int dx = i - windows.radius_x();
      const int dy = j - windows.radius_y();
      return formula.exponent(
          Neighbour<double>{value == centre ? 0 : (value - centre) * scaling.factor,
                            std::sqrt(static_cast<double>(dx * dx + dy * dy)), own_strength});
    };
    // Where all weights vanish, a second round counts the exponents from the largest.
    WeightedSum total;
    double largest = 0;
    for (int round = 0;; ++round) {
      total = windows.weighted<Team>(x, y, kMissing<double>, [&](int i, int j, double value) {
        const double weight = std::exp(exponent(i, j, value) - largest);
        return kHasBell ? windows.bell_x[i] * windows.bell_y[j] * weight : weight;
      });
      if (round > 0 || !total.any || !(total.weight < kLeastAdaptiveWeight)) break;
      largest = -HUGE_VAL;
      (void)windows.for_cells<Team>(x, y, kMissing<double>, [&](int i, int j, double value) {
        largest = std::fmax(largest, exponent(i, j, value));
      });
      largest = Team::total(largest, [](double a, double b) { return std::fmax(a, b); });
    }
    sink.store(x, y, scaling.apply(total.sum / total.weight));
  }
};

}  // namespace stencil_steps

/// The job's source with the window's reach around it, as stored values with NaN for the missing.
template <class Machine>
Matrix<double> padded_values(Machine& machine, const KernelJob& job, Arena& arena) {
  const Window& window = job.pass->window;
  const Rect padded = job.pass->padded(job.rect);
  const auto values = arena.matrix<double>(padded.width, padded.height);
  machine.each(values.width, values.height,
               stencil_steps::Prepare{job.source, values, window.radius_x(), window.radius_y()});
  return values;
}

/// Calls `run` with the kernel that serves the job.
template <class Machine, class Use>
void with_stencil(Machine& machine, const KernelJob& job, Arena& arena, const Use& run) {
  const Pass& pass = *job.pass;
  const Window& window = pass.window;
  const stencil_steps::Windows windows{
      .values = padded_values(machine, job, arena),
      .runs = machine.place(pass.runs, arena),
      .run_count = static_cast<int>(pass.runs.size()),
      .weights = {machine.place(window.weights, arena), window.width, window.height, window.width},
      .bell_x = machine.place(pass.bell_x, arena),
      .bell_y = machine.place(pass.bell_y, arena)};
  if (pass.measure == Measure::sums) {
    return with_outputs(machine, job.outputs, arena, [&]<class Outputs>(const Outputs& outputs) {
      run(stencil_steps::KernelSums<Outputs>{windows, outputs, pass.missing_is_centre});
    });
  }
  with_formula_on_host<Measure::neighbours, Measure::adaptive_mean>(
      job.outputs.front().formula, [&]<class Type>(const Type& formula) {
        if constexpr (Type::kMeasure == Measure::neighbours) {
          run(stencil_steps::EachWindow<Type>{windows, formula, job.sink()});
        } else {
          run(stencil_steps::AdaptiveMean<Type>{windows, formula, job.sink()});
        }
      });
}

}  // namespace gpufilter
