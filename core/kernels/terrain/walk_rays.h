// Primitive::rays. See lanes.h for a Machine.
#pragma once

#include <algorithm>
#include <limits>

#include "core/filters/all.h"
#include "core/kernels/lanes.h"
#include "core/kernels/terrain/axes.h"

namespace gpufilter::ray_steps {

inline constexpr int kMostGpuLanes = 8;

/// One cell of a ray.
template <class Real>
struct alignas(2 * sizeof(Real)) Tap {
  int offset;   ///< from the centre, in the padded source
  Real weight;  ///< turns a difference of stored values into a tangent
};

template <class Real>
struct MakeTaps {
  const CellOffset* cells;
  RowAxes<Real> axes;
  int top;
  int pitch;
  Matrix<Tap<Real>> taps;

  GPUFILTER_HD void operator()(int index, int row) const {
    const auto [dx, dy] = cells[index];
    const Axes<Real> own = axes.at(top + row);
    const Real east = own.east(dx, dy);
    const Real north = own.north(dx, dy);
    taps(index, row) = {dy * pitch + dx, own.rise / std::sqrt(east * east + north * north)};
  }
};

/// The rays of a strip of results.
template <class Real>
struct Strip {
  Matrix<Real> centres;    ///< the padded source, from the first result's own cell
  Matrix<Tap<Real>> taps;  ///< for each row
  const int* ends;
  int rays;
  int top;  ///< in the job
};

/// Measure::horizon, and `horizons` if it looks `Below`.
template <class Real, bool Below, int MostOutputs>
struct Horizons {
  static constexpr int kGpuLanes = MostOutputs == 1 ? kMostGpuLanes : 4;
  static constexpr Real kFar = std::numeric_limits<Real>::infinity();

  Strip<Real> strip;
  FewOutputs<MostOutputs> outputs;

  /// Calls `use(index, formula)` for each output.
  template <class Use>
  GPUFILTER_HD void for_outputs(const Use& use) const {
    unrolled<MostOutputs>([&](auto i) {
      if (i >= outputs.count) return;
      with_formula<Measure::horizon, Below ? Measure::horizons : Measure::horizon>(
          outputs.all[i].formula, [&](auto formula) { use(i, formula); });
    });
  }

  template <class Lanes>
  GPUFILTER_HD void operator()(Lanes lanes) const {
    using Each = std::array<Real, Lanes::kCount>;
    const Real* const own = &strip.centres(lanes.x, lanes.y);
    const Tap<Real>* const taps = strip.taps.row(lanes.y);
    alignas(Lanes::kAlignment) Each centres;
    for_lanes<Lanes>([&](int lane, int column) { centres[lane] = own[column]; });

    alignas(Lanes::kAlignment) Each seeing{};
    alignas(Lanes::kAlignment) std::array<Each, MostOutputs> totals{};
    for (int ray = 0, next = 0; ray < strip.rays; ++ray) {
      alignas(Lanes::kAlignment) Each highest;
      alignas(Lanes::kAlignment) Each lowest;
      for_lanes<Lanes>([&](int lane, int /*column*/) {
        highest[lane] = -kFar;
        lowest[lane] = kFar;
      });
      for (const int end = strip.ends[ray]; next < end; ++next) {
        const Tap<Real> tap = taps[next];
        const Real* const cells = own + tap.offset;
        for_lanes<Lanes>([&](int lane, int column) {
          const Real tangent = (cells[column] - centres[lane]) * tap.weight;
          highest[lane] = larger(tangent, highest[lane]);
          if constexpr (Below) lowest[lane] = smaller(tangent, lowest[lane]);
        });
      }
      for_lanes<Lanes>([&](int lane, int) { seeing[lane] += highest[lane] > -kFar ? 1 : 0; });
      for_outputs([&](int i, const auto& formula) {
        for_lanes<Lanes>([&](int lane, int /*column*/) {
          const Real term = formula.term(Horizon<Real>{highest[lane], lowest[lane]});
          totals[i][lane] += highest[lane] > -kFar ? term : 0;
        });
      });
    }

    lanes.y += strip.top;
    for_outputs([&](int i, const auto& formula) {
      store_lanes<Real>(lanes, outputs.all[i].sink,
                        [&](int lane) { return formula(totals[i][lane], seeing[lane]); });
    });
  }

 private:
  // These pass over a `value` of NaN, each in one instruction.
  static GPUFILTER_HD Real larger(Real value, Real known) {
#ifdef __CUDA_ARCH__
    return fmax(value, known);
#else
    return value > known ? value : known;
#endif
  }
  static GPUFILTER_HD Real smaller(Real value, Real known) {
#ifdef __CUDA_ARCH__
    return fmin(value, known);
#else
    return value < known ? value : known;
#endif
  }
};

/// Measure::nearest, which serves only invalid centres.
template <class Real>
struct NearestCells {
  static constexpr int kGpuLanes = 1;

  Strip<Real> strip;
  Output output;

  template <class Lanes>
  GPUFILTER_HD void operator()(Lanes lanes) const {
    const Real* const own = &strip.centres(lanes.x, lanes.y);
    const Tap<Real>* const taps = strip.taps.row(lanes.y);
    const int columns = output.sink.width - lanes.x;
    lanes.y += strip.top;
    store_lanes<double>(lanes, output.sink, [&](int lane) {
      const int column = lane * Lanes::kStride;
      return column < columns && std::isnan(own[column]) ? fill(own + column, taps) : 0;
    });
  }

 private:
  [[nodiscard]] GPUFILTER_HD double fill(const Real* centre, const Tap<Real>* taps) const {
    std::array<Nearest<Real>, 8> around{};
    GPUFILTER_UNROLL
    for (int ray = 0; ray < 8; ++ray) {
      int next = ray == 0 ? 0 : strip.ends[ray - 1];
      while (next < strip.ends[ray] && std::isnan(centre[taps[next].offset])) ++next;
      if (next == strip.ends[ray]) return kMissing<double>;
      around[ray] = {centre[taps[next].offset], taps[next].weight};
    }
    Real stored = 0;
    with_formula<Measure::nearest>(output.formula, [&](auto formula) { stored = formula(around); });
    return output.sink.centre.codec.scaling.apply(stored);
  }
};

template <class Real, class Machine>
void walk_strip(Machine& machine, const Strip<Real>& strip, int rows, const KernelJob& job) {
  const Pass& pass = *job.pass;
  const auto run = [&](const auto& kernel) { machine.lanes(job.sink().width, rows, kernel); };
  const Output& first = job.outputs.front();
  if (pass.measure == Measure::nearest) return run(NearestCells<Real>{strip, first});
  if (pass.measure == Measure::horizon) return run(Horizons<Real, false, 1>{strip, {{first}, 1}});
  if (!pass.shared) return run(Horizons<Real, true, 1>{strip, {{first}, 1}});

  // One walk serves all that the catalogue offers in one type.
  FewOutputs<3>::for_groups(job.outputs, [&](const FewOutputs<3>& outputs) {
    run(Horizons<Real, true, 3>{strip, outputs});
  });
}

template <class Real, class Machine>
void walk_in(Machine& machine, const KernelJob& job, Arena& arena) {
  const Pass& pass = *job.pass;
  const auto values = machine.template padded<Real>(job.source, job, arena);
  const auto axes = RowAxes<Real>::place(machine, job, arena);
  const CellOffset* const cells = machine.place(pass.rays.cells, arena);
  const int* const ends = machine.place(pass.rays.ends, arena);

  // Where distances vary with latitude, each row has its own taps.
  const int count = std::max(static_cast<int>(pass.rays.cells.size()), 1);
  const bool varies = pass.ground.varies();
  const auto fitting = static_cast<int>(machine.strip_bytes() / 16 / (count * sizeof(Tap<Real>)));
  const int height = job.sink().height;
  const int strip = varies ? std::clamp(fitting, 1, height) : height;
  auto taps = arena.matrix<Tap<Real>>(count, varies ? strip : 1);
  if (!varies) taps.pitch = 0;

  for (int top = 0; top < height && !arena.measuring(); top += strip) {
    const int rows = std::min(strip, height - top);
    if (!pass.rays.cells.empty()) {
      machine.each(count, varies ? rows : 1, MakeTaps<Real>{cells, axes, top, values.pitch, taps});
    }
    Matrix<Real> centres = values;
    centres.data = &values(pass.window.radius_x(), pass.window.radius_y() + top);
    walk_strip<Real>(machine, {centres, taps, ends, pass.ray_rule.directions, top}, rows, job);
  }
}

template <class Machine>
void walk(Machine& machine, const KernelJob& job, Arena& arena) {
  if (job.pass->in_floats) return walk_in<float>(machine, job, arena);
  walk_in<double>(machine, job, arena);
}

}  // namespace gpufilter::ray_steps
