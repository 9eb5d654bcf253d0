// The stencil family: filters that visit each cell of each window. See reduce.h for a Machine.
#pragma once

#include <cmath>
#include <functional>

#include "core/kernels/blur.h"
#include "core/kernels/reductions.h"
#include "core/kernels/speckle.h"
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
/// parts.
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
  bool any = false;

  GPUFILTER_HD void add(double w, double value) {
    sum += w * value;
    weight += w;
  }

  GPUFILTER_HD WeightedSum operator+(const WeightedSum& other) const {
    return {sum + other.sum, weight + other.weight, any || other.any};
  }
};

/// In `values`, `weights` and the bells, a window's cells count from its top left corner.
struct Stencil {
  Kind kind;
  Parameters parameters;
  Sink sink;
  Matrix<double> values;
  const Run* runs;
  int run_count;
  Matrix<const double> weights;
  const double* bell_x;
  const double* bell_y;

  [[nodiscard]] GPUFILTER_HD int radius_x() const { return weights.width / 2; }
  [[nodiscard]] GPUFILTER_HD int radius_y() const { return weights.height / 2; }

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

  /// Sums over the valid cells, with `weigh(column, row, value)` for weights.
  template <class Team, class Weigh>
  [[nodiscard]] GPUFILTER_HD WeightedSum weighted(int x, int y, double stand_in,
                                                  const Weigh& weigh) const {
    WeightedSum total;
    total.any = for_cells<Team>(x, y, stand_in, [&](int column, int row, double value) {
      const double weight = weigh(column, row, value);
      if (weight != 0) total.add(weight, value);
    });
    return Team::total(total, std::plus<WeightedSum>());
  }

  template <class Team>
  [[nodiscard]] GPUFILTER_HD double linear(int x, int y, double centre) const {
    const bool stands_in = kind == Kind::convolve || kind == Kind::laplacian;
    return linear(weighted<Team>(x, y, stands_in ? centre : kMissing<double>,
                                 [&](int i, int j, double) { return weights(i, j); }));
  }

  [[nodiscard]] GPUFILTER_HD double linear(const WeightedSum& total) const {
    const Codec& codec = sink.centre.codec;
    if (!total.any) return kMissing<double>;
    if (kind == Kind::mean) {
      return total.weight == 0 ? kMissing<double> : codec.unscale(total.sum / total.weight);
    }
    const double gain = kind == Kind::sum ? parameters.gain : 1;
    return (total.sum * codec.scale + total.weight * codec.offset) * gain;
  }

  [[nodiscard]] GPUFILTER_HD double sobel(int x, int y, double centre) const {
    const auto cell = [&](int column, int row) {
      const double value = values(x + column, y + row);
      return std::isnan(value) ? centre : value;
    };
    const double falling = cell(2, 2) - cell(0, 0);
    const double rising = cell(2, 0) - cell(0, 2);
    const double gx = falling + rising + 2 * (cell(2, 1) - cell(0, 1));
    const double gy = falling - rising + 2 * (cell(1, 2) - cell(1, 0));
    if (std::isnan(gx) || std::isnan(gy)) return kMissing<double>;
    // `hypot` is slow, and needed only where the squares could overflow or vanish.
    const double size = std::fabs(gx) + std::fabs(gy);
    const bool ordinary = size < 1e150 && (size > 1e-150 || size == 0);
    const double length = ordinary ? std::sqrt(gx * gx + gy * gy) : std::hypot(gx, gy);
    return length * std::fabs(sink.centre.codec.scale);
  }

  template <class Team>
  [[nodiscard]] GPUFILTER_HD double bilateral(int x, int y, double centre) const {
    const Codec& codec = sink.centre.codec;
    const double per_step = codec.scale / parameters.sigma_value;
    const WeightedSum total =
        weighted<Team>(x, y, kMissing<double>, [&](int i, int j, double value) {
          const double z = value == centre ? 0 : (value - centre) * per_step;
          return bell_x[i] * bell_y[j] * std::exp(-z * z / 2);
        });
    return codec.unscale(total.sum / total.weight);
  }

  template <class Team>
  [[nodiscard]] GPUFILTER_HD double frost(int x, int y) const {
    using Moments = PivotedMoments<double>;
    const Codec& codec = sink.centre.codec;
    const auto squared_distance = [&](int i, int j) {
      return (i - radius_x()) * (i - radius_x()) + (j - radius_y()) * (j - radius_y());
    };
    Moments::State state{};
    int nearest = weights.width * weights.width + weights.height * weights.height;
    (void)for_cells<Team>(x, y, kMissing<double>, [&](int i, int j, double value) {
      state = Moments::combine(state, Moments::lift(value));
      nearest = std::min(nearest, squared_distance(i, j));
    });
    state = Team::total(state, [](const auto& a, const auto& b) { return Moments::combine(a, b); });
    nearest = Team::total(nearest, [](int a, int b) { return std::min(a, b); });
    if (state.n == 0) return kMissing<double>;
    const Spread stored = Moments::spread(state, 0);
    const Spread window{stored.n, codec.unscale(stored.mean),
                        stored.variance * codec.scale * codec.scale};
    if (window.degenerate()) return window.mean;

    // Distances count from the nearest valid cell's, so that not all weights can underflow.
    const double decay = parameters.damping * window.variation();
    const double least = std::sqrt(static_cast<double>(nearest));
    const WeightedSum total = weighted<Team>(x, y, kMissing<double>, [&](int i, int j, double) {
      return std::exp(decay * (least - std::sqrt(static_cast<double>(squared_distance(i, j)))));
    });
    return codec.unscale(total.sum / total.weight);
  }

  GPUFILTER_HD void operator()(int x, int y) const { compute<Alone>(x, y); }

  /// Each member stores the same result.
  template <class Team>
  GPUFILTER_HD void compute(int x, int y) const {
    if (sink.policy_decides(x, y)) return;
    const double centre = values(x + radius_x(), y + radius_y());
    if (blurs(kind)) {
      const WeightedSum total = weighted<Team>(
          x, y, kMissing<double>, [&](int i, int j, double) { return bell_x[i] * bell_y[j]; });
      return BlurFinish{kind, parameters.amount}(total.sum, total.weight, sink, x, y);
    }
    double result = 0;
    if (kind == Kind::sobel) {
      result = sobel(x, y, centre);
    } else if (kind == Kind::bilateral) {
      result = bilateral<Team>(x, y, centre);
    } else if (kind == Kind::frost) {
      result = frost<Team>(x, y);
    } else {
      result = linear<Team>(x, y, centre);
    }
    sink.store(x, y, result);
  }
};

}  // namespace stencil_steps

/// The job's source with the window's reach around it, as stored values with NaN for the missing.
template <class Machine>
Matrix<double> padded_values(Machine& machine, const KernelJob& job, Arena& arena) {
  const Window& window = job.pass->window();
  const Rect padded = job.pass->padded(job.rect);
  const auto values = arena.matrix<double>(padded.width, padded.height);
  machine.each(values.width, values.height,
               stencil_steps::Prepare{job.source, values, window.radius_x(), window.radius_y()});
  return values;
}

template <class Machine>
stencil_steps::Stencil prepare_stencil(Machine& machine, const KernelJob& job, Arena& arena) {
  const Pass& pass = *job.pass;
  const Window& window = pass.window();
  return {
      .kind = pass.filter.kind,
      .parameters = pass.filter.parameters,
      .sink = job.sink,
      .values = padded_values(machine, job, arena),
      .runs = machine.place(pass.runs, arena),
      .run_count = static_cast<int>(pass.runs.size()),
      .weights = {machine.place(window.weights, arena), window.width, window.height, window.width},
      .bell_x = machine.place(pass.bell_x, arena),
      .bell_y = machine.place(pass.bell_y, arena)};
}

}  // namespace gpufilter
