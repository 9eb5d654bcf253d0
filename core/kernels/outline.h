// Reduces a window of any shape along its outline, for eight windows of a column at once.
//
// The eight share all of a long run but the seven cells at either end. Those ends are totalled
// across all runs first, so a run costs each window about two cells. What they share is mostly
// whole groups of eight rows, which is the same problem again on a raster of the groups' totals.
// Groups are aligned to the raster, so floats add up in one order however it is cut.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "core/kernels/slide.h"
#include "core/plan/pass.h"
#include "core/run/arena.h"

namespace gpufilter {

struct alignas(16) Quad : std::array<int, 4> {};

/// Some runs, as offsets in memory from the first row of a group.
struct Outline {
  struct List {
    int first = 0;  ///< a Quad of `offsets`
    int count = 0;
  };
  struct Lists {
    List tops;     ///< the first of the seven cells at the top of each long run
    List bottoms;  ///< the same for its bottom
    List shared;   ///< cells of all eight windows, but for those in `groups`
    List brief;    ///< every cell of the runs that are too short to share any
  };

  Outline(std::span<const Run> runs, int pitch);

  Lists lists;
  std::vector<Quad> offsets;
  std::vector<Run> groups;  ///< the rest, as runs of whole groups
};

namespace outline_steps {

/// A Matrix, with the raster's row that it starts at.
template <class T>
struct Rows {
  Matrix<T> cells;
  int64_t top = 0;
};

template <class Monoid, class Element>
struct TotalGroups {
  Matrix<Element> rows;
  Matrix<typename Monoid::State> totals;
  int first;  ///< the row where the first group starts

  GPUFILTER_HD void operator()(int x, int group) const {
    const Columns<Monoid, Element> columns{rows};
    typename Monoid::State state{};
    GPUFILTER_UNROLL
    for (int i = 0; i < kGroup; ++i) {
      state = columns.with_any_row(state, x, first + group * kGroup + i);
    }
    totals(x, group) = settled<Monoid>(state);
  }
};

template <class Monoid, class Element>
struct Trace {
  using State = typename Monoid::State;
  /// How many cells may be added to a state before it is settled.
  static constexpr int kAtOnce = Settles<Monoid> ? 16 : std::numeric_limits<int>::max() / 8 * 4;

  Matrix<Element> rows;
  int first_row;  ///< of the first group
  const Quad* offsets;
  Outline::Lists lists;
  Matrix<State> middles;  ///< of each group, if the Outline has `groups`
  Matrix<State> results;
  bool adds;  ///< whether `results` already holds other runs

  /// Calls `use` with totals, over some of the list at a time, of the `N` rows from each offset.
  template <int N, class Use>
  GPUFILTER_HD void gather(const Element* corner, Outline::List list, const Use& use) const {
    const Quad* quads = offsets + list.first;
    for (int first = 0; first < list.count; first += kAtOnce) {
      std::array<State, N> totals{};
      const auto add = [&](int offset) {
        const Element* cell = corner + offset;
        GPUFILTER_UNROLL
        for (int i = 0; i < N; ++i) totals[i] = with<Monoid>(totals[i], cell[i * rows.pitch]);
      };
      int left = std::min(int{kAtOnce}, list.count - first);
      // On the GPU, a step's loads wait for memory together.
      constexpr int kQuads = N == 1 ? 2 : 1;
      GPUFILTER_NO_UNROLL
      for (; (N == 1 || sizeof(Element) <= 4) && left >= 4 * kQuads; left -= 4 * kQuads) {
        GPUFILTER_UNROLL
        for (int i = 0; i < kQuads; ++i) {
          const Quad quad = *quads++;
          GPUFILTER_UNROLL
          for (const int offset : quad) add(offset);
        }
      }
      const int* rest = reinterpret_cast<const int*>(quads);
      quads += left / 4;
      GPUFILTER_NO_UNROLL
      for (; left > 0; --left) add(*rest++);
      use(totals);
    }
  }

  GPUFILTER_HD void operator()(int x, int group) const {
    const Element* corner = &rows(x, first_row + group * kGroup);
#ifdef __CUDA_ARCH__
    // Left to itself, nvcc takes the pointer apart, and spends four instructions on each address.
    asm("" : "+l"(corner));
    __builtin_assume(__isGlobal(corner));
#endif
    const auto join = [](State& total, const State& more) {
      total = settled<Monoid>(Monoid::combine(total, more));
    };
    State middle = middles.data != nullptr ? middles(x, group) : State{};
    gather<1>(corner, lists.shared,
              [&](const auto& totals) { join(middle, settled<Monoid>(totals[0])); });

    std::array<State, kGroup> states;
    GPUFILTER_UNROLL
    for (int i = 0; i < kGroup; ++i) states[i] = middle;
    gather<kGroup - 1>(corner, lists.tops, [&](const auto& totals) {
      State suffix{};
      GPUFILTER_UNROLL
      for (int i = kGroup - 2; i >= 0; --i) {
        join(suffix, totals[i]);
        join(states[i], suffix);
      }
    });
    gather<kGroup - 1>(corner, lists.bottoms, [&](const auto& totals) {
      State prefix{};
      GPUFILTER_UNROLL
      for (int i = 1; i < kGroup; ++i) {
        join(prefix, totals[i - 1]);
        join(states[i], prefix);
      }
    });
    gather<kGroup>(corner, lists.brief, [&](const auto& totals) {
      GPUFILTER_UNROLL
      for (int i = 0; i < kGroup; ++i) join(states[i], totals[i]);
    });

    GPUFILTER_UNROLL
    for (int i = 0; i < kGroup; ++i) {
      State& result = results(x, group * kGroup + i);
      if (adds) join(states[i], result);
      result = states[i];
    }
  }
};

/// Room for the results of `count` rows from `top`, in whole groups.
template <class State>
Rows<State> whole_groups(int64_t width, int64_t top, int64_t count, Arena& arena) {
  const int64_t lead = floor_mod<int64_t>(top, kGroup);
  return {arena.matrix<State>(width, round_up<int64_t>(lead + count, kGroup)), top - lead};
}

/// Room for the elements that the runs of all those results cover.
template <class Element, class State>
Rows<Element> room_under(const Rows<State>& results, std::span<const Run> runs, int width,
                         Arena& arena) {
  const auto end_of = [](const Run& run) { return run.dy + run.length; };
  const int top = std::ranges::min(runs, {}, &Run::dy).dy;
  const int bottom = end_of(std::ranges::max(runs, {}, end_of));
  return {arena.matrix<Element>(width, results.cells.height + bottom - top - 1), results.top + top};
}

/// Reduces `runs`, whose `dx` count from the first column of `rows`.
template <class Monoid, class Machine, class Element>
void trace(Machine& machine, const Rows<Element>& rows, std::span<const Run> runs,
           const Rows<typename Monoid::State>& results, bool adds, Arena& arena) {
  using State = typename Monoid::State;
  const Arena::Scope scratch(arena);
  const Outline outline(runs, rows.cells.pitch);
  const int groups = results.cells.height / kGroup;
  Matrix<State> middles;
  if (!outline.groups.empty()) {
    const int64_t first = results.top / kGroup;
    const auto found = whole_groups<State>(results.cells.width, first, groups, arena);
    const auto totals = room_under<State>(found, outline.groups, rows.cells.width, arena);
    machine.each(totals.cells.width, totals.cells.height,
                 TotalGroups<Monoid, Element>{rows.cells, totals.cells,
                                              static_cast<int>(totals.top * kGroup - rows.top)});
    trace<Monoid>(machine, totals, outline.groups, found, false, arena);
    middles = found.cells;
    if (!arena.measuring()) middles.data = middles.row(static_cast<int>(first - found.top));
  }
  machine.each(results.cells.width, groups,
               Trace<Monoid, Element>{rows.cells, static_cast<int>(results.top - rows.top),
                                      machine.place(outline.offsets, arena), outline.lists, middles,
                                      results.cells, adds});
}

}  // namespace outline_steps
}  // namespace gpufilter
