// Primitive::reduce, for any machine that can run a function over a grid.
//
// A Machine has:
//   strip_bytes()        how much scratch a strip of columns should take
//   place(vector, arena) the vector's elements, where functions can read them
//   each(w, h, f)        calls f(x, y)
//   slide(groups, produce, consume)
//                        for each column and group calls produce(column, first_row, states), then
//                        consume(row, column, state) for the group's rows that are wanted
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <type_traits>

#include "core/kernels/outline.h"
#include "core/kernels/reductions.h"
#include "core/kernels/slide.h"
#include "core/run/arena.h"
#include "core/run/execute.h"

namespace gpufilter {

namespace reduce_steps {

template <class Reduction>
struct Prepare {
  Reduction reduction;
  CellReader source;
  Matrix<typename Reduction::Monoid::Cell> cells;
  int left;
  int top;

  GPUFILTER_HD void operator()(int x, int y) const {
    cells(x, y) = reduction.prepare(source, left + x, top + y);
  }
};

template <class Monoid, class Element>
struct Total {
  Columns<Monoid, Element> columns;
  int level;

  GPUFILTER_HD void operator()(int x, int entry) const { columns.total(level, x, entry); }
};

/// One axis of a rectangle.
template <class Monoid, class Element>
struct SlideLine {
  using State = typename Monoid::State;
  Columns<Monoid, Element> columns;
  int length;

  GPUFILTER_HD void operator()(int x, int y, std::array<State, kGroup>& states) const {
    states = columns.slide(x, y, length);
  }
};

template <class State>
struct Keep {
  Matrix<State> states;
  int top;

  GPUFILTER_HD void operator()(int x, int y, const State& state) const {
    states(x, top + y) = state;
  }
};

template <class Reduction>
concept HasOwnOutputs = requires(Reduction reduction) { reduction.outputs; };

/// Stores a window's one result, or keeps its state for FinishAll. A second copy of each sliding
/// kernel, for ManyOutputs, would double the time to compile them.
template <class Reduction>
struct Finish {
  using State = typename Reduction::Monoid::State;
  Reduction reduction;
  Output output;
  Matrix<State> kept;

  GPUFILTER_HD void operator()(int x, int y, const State& state) const {
    if constexpr (std::is_same_v<Reduction, Validity>) {
      output.sink.validity(x, y) = static_cast<uint8_t>(state);
    } else if constexpr (HasOwnOutputs<Reduction>) {
      reduction.finish(state, x, y);
    } else if (kept.data != nullptr) {
      kept(x, y) = state;
    } else if (!output.sink.policy_decides(x, y)) {
      reduction.finish(state, output, x, y);
    }
  }
};

template <class Reduction>
struct FinishAll {
  Reduction reduction;
  ManyOutputs outputs;
  Matrix<typename Reduction::Monoid::State> kept;

  GPUFILTER_HD void operator()(int x, int y) const { outputs.finish(reduction, kept(x, y), x, y); }
};

/// Stores the job's results. `slide(finish)` must give every window's state to that Finish.
template <class Machine, class Reduction, class Slide>
void store_results(Machine& machine, const Reduction& reduction, const KernelJob& job, Arena& arena,
                   const Slide& slide) {
  Finish<Reduction> finish{reduction, job.outputs.front()};
  if constexpr (!std::is_same_v<Reduction, Validity> && !HasOwnOutputs<Reduction>) {
    if (job.outputs.size() > 1) {
      finish.kept =
          arena.matrix<typename Finish<Reduction>::State>(job.rect.width, job.rect.height);
      slide(finish);
      const auto outputs = ManyOutputs::place(machine, job.outputs, arena);
      return machine.each(job.sink().width, job.sink().height,
                          FinishAll<Reduction>{reduction, outputs, finish.kept});
    }
  }
  slide(finish);
}

/// `rows` with its pyramid. `origin` is its first row's place in the raster.
template <class Monoid, class Machine, class Element>
Columns<Monoid, Element> stack(Machine& machine, Matrix<Element> rows, int64_t origin, int length,
                               Arena& arena) {
  using Stack = Columns<Monoid, Element>;
  Stack columns{.rows = rows,
                .levels = Stack::levels_for(length),
                .phase = static_cast<int>(floor_mod<int64_t>(origin, Stack::kPeriod))};
  columns.totals =
      arena.matrix<typename Monoid::State>(rows.width, columns.start_of(columns.levels + 1));
  for (int level = 1; level <= columns.levels; ++level) {
    machine.each(rows.width, columns.count_of(level), Total<Monoid, Element>{columns, level});
  }
  return columns;
}

/// The padded source's columns from `left`, prepared and stacked.
template <class Machine, class Reduction>
auto source_columns(Machine& machine, const Reduction& reduction, const KernelJob& job, int left,
                    int width, Arena& arena) {
  using Monoid = typename Reduction::Monoid;
  const Window& window = job.pass->window;
  const Rect padded = job.pass->padded(job.rect);
  const auto cells = arena.matrix<typename Monoid::Cell>(width, padded.height);
  machine.each(cells.width, cells.height,
               Prepare<Reduction>{reduction, job.source, cells, left - window.radius_x(),
                                  -window.radius_y()});
  return stack<Monoid>(machine, cells, padded.y, window.height, arena);
}

inline int lead_of(int64_t origin) { return static_cast<int>(floor_mod<int64_t>(origin, kGroup)); }

/// Down the columns, then along the rows. The first slide turns its results on their side, so the
/// second runs down columns too.
template <class Machine, class Reduction>
void rectangle(Machine& machine, const Reduction& reduction, const KernelJob& job, Arena& arena) {
  using Monoid = typename Reduction::Monoid;
  using Cell = typename Monoid::Cell;
  using State = typename Monoid::State;
  const Window& window = job.pass->window;
  const Rect padded = job.pass->padded(job.rect);
  const auto turned = arena.matrix<State>(job.rect.height, padded.width);

  const auto fitting = static_cast<int64_t>(machine.strip_bytes() / sizeof(Cell)) / padded.height;
  const auto strip = static_cast<int>(std::max<int64_t>(fitting / 32 * 32, 32));
  for (int left = 0; left < turned.height; left += strip) {
    const Arena::Scope scratch(arena);
    const int width = std::min(strip, turned.height - left);
    const auto columns = source_columns(machine, reduction, job, left, width, arena);
    machine.slide({width, job.sink().height, lead_of(job.rect.y)},
                  SlideLine<Monoid, Cell>{columns, window.height}, Keep<State>{turned, left});
  }
  const auto columns = stack<Monoid>(machine, turned, padded.x, window.width, arena);
  store_results(machine, reduction, job, arena, [&](const auto& finish) {
    machine.slide({job.sink().height, job.sink().width, lead_of(job.rect.x)},
                  SlideLine<Monoid, State>{columns, window.width}, finish);
  });
}

/// Finishes `count` rows of states, from row `first`.
template <class Reduction>
struct FinishRows {
  Finish<Reduction> finish;
  int first;
  int count;

  GPUFILTER_HD void operator()(int x, int row,
                               const typename Finish<Reduction>::State& state) const {
    if (row >= first && row < first + count) finish(x, row - first, state);
  }
};

/// Any other window, a band of its columns at a time, since the widest need much scratch.
template <class Machine, class Reduction>
void by_outline(Machine& machine, const Reduction& reduction, const KernelJob& job, Arena& arena) {
  using Monoid = typename Reduction::Monoid;
  namespace steps = outline_steps;
  constexpr int kBandColumns = 512;
  const Rect& rect = job.rect;
  const auto results =
      steps::whole_groups<typename Monoid::State>(rect.width, rect.y, rect.height, arena);
  const std::vector<Run>& runs = job.pass->runs;
  store_results(machine, reduction, job, arena, [&](const auto& finish) {
    for (auto next = runs.begin(); next != runs.end();) {
      const Arena::Scope scratch(arena);
      const bool adds = next != runs.begin();
      const int left = next->dx;
      std::vector<Run> band;
      for (; next != runs.end() && next->dx < left + kBandColumns; ++next) {
        band.push_back({next->dx - left, next->dy, next->length});
      }
      const auto rows = steps::room_under<typename Monoid::Cell>(
          results, band, job.sink().width + band.back().dx, arena);
      machine.each(rows.cells.width, rows.cells.height,
                   Prepare<Reduction>{reduction, job.source, rows.cells, left,
                                      static_cast<int>(rows.top - rect.y)});
      const int wanted = next == runs.end() ? job.sink().height : 0;
      steps::trace<Monoid>(machine, rows, band, results, adds,
                           FinishRows<Reduction>{finish, lead_of(rect.y), wanted}, arena);
    }
  });
}

template <class Machine, class Reduction>
void apply(Machine& machine, const Reduction& reduction, const KernelJob& job, Arena& arena) {
  if (job.pass->rectangular()) return rectangle(machine, reduction, job, arena);
  by_outline(machine, reduction, job, arena);
}

}  // namespace reduce_steps

template <class Use>
void with_pivoted_moments(const Pass& pass, const Use& run) {
  const Codec& codec = pass.source_codec;
  return codec.bytes == 8 && !codec.floating ? run(PivotedMoments<uint64_t>{})
                                             : run(PivotedMoments<double>{});
}

/// Calls `run` with the reduction that serves the pass.
template <class Use>
void with_reduction(const Pass& pass, const Use& run) {
  const bool wide = pass.source_codec.bytes == 8;
  const bool narrow = pass.source_codec.narrow();
  if (pass.measure == Measure::sums) {
    return narrow && pass.cells <= NarrowSum::kMostCells ? run(NarrowSum{}) : run(WideSum{});
  }
  if (pass.measure == Measure::moments) {
    if (narrow && pass.cells <= NarrowMoments::kMostCells) return run(NarrowMoments{});
    return with_pivoted_moments(pass, run);
  }
  if (pass.measure == Measure::extremes)
    return wide ? run(Range<uint64_t>{}) : run(Range<uint32_t>{});
  const uint64_t turn = pass.measure == Measure::least ? ~uint64_t{0} : 0;
  return wide ? run(Extreme<uint64_t>{turn}) : run(Extreme<uint32_t>{static_cast<uint32_t>(turn)});
}

}  // namespace gpufilter
