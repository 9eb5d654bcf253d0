// Reduces a window of any shape along its outline, for a group of windows down a column at once.
//
// A group of eight shares all of a long run but the seven cells at either end. Those ends are
// totalled across all runs first, so a run costs each window about two cells. What they share is
// mostly whole groups of rows, which is the same problem again on a raster of the groups' totals.
// Groups are aligned to the raster, so floats add up in one order however it is cut.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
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
    List tops;     ///< the first of the unshared cells at the top of each long run
    List bottoms;  ///< the same for its bottom
    List shared;   ///< cells of all the group's windows, but for those in `groups`
    List brief;    ///< every cell of the runs that are too short to share any
  };

  Outline(std::span<const Run> runs, int group_rows, int pitch);

  Lists lists;
  std::vector<Quad> offsets;
  std::vector<Run> groups;  ///< the rest, as runs of whole groups
};

namespace outline_steps {

/// A smaller group loads fewer elements, but leaves more to the next level, whose are States.
template <class Element>
inline constexpr int kGroupRows = sizeof(Element) > 8 ? 4 : kGroup;

/// A Matrix, with the raster's row that it starts at.
template <class T>
struct Rows {
  Matrix<T> cells;
  int64_t top = 0;
};

template <class Monoid, class Element>
struct TotalGroups {
  static constexpr int kRows = kGroupRows<Element>;

  Matrix<Element> rows;
  Matrix<typename Monoid::State> totals;
  int first;  ///< the row where the first group starts

  GPUFILTER_HD void operator()(int x, int group) const {
    const Columns<Monoid, Element> columns{rows};
    typename Monoid::State state{};
    GPUFILTER_UNROLL
    for (int i = 0; i < kRows; ++i) {
      state = columns.with_any_row(state, x, first + group * kRows + i);
    }
    totals(x, group) = settled<Monoid>(state);
  }
};

struct Nothing {
  GPUFILTER_HD void operator()(int /*x*/, int /*row*/, const auto& /*state*/) const {}
};

template <class Monoid, class Element, class Then>
struct Trace {
  using State = typename Monoid::State;
  static constexpr int kRows = kGroupRows<Element>;
  static constexpr int kBlocks = sizeof(State) <= 16 ? 4 : 2;
  /// Floats stay accurate if a state is settled after so many elements, and left after so many.
  static constexpr int kSettledAfter = 16;
  static constexpr int kLeftAfter = Settles<Monoid> ? 64 : 1 << 30;

  Matrix<Element> rows;
  int first_row;  ///< of the first group
  const Quad* offsets;
  Outline::Lists lists;
  Matrix<State> middles;  ///< of each group, if the Outline has `groups`
  Matrix<State> results;
  bool adds;  ///< whether `results` already holds other runs
  Then then;

  static GPUFILTER_HD State with_four(State state, const std::array<Element, 4>& four) {
    if constexpr (requires { Monoid::add_four(state, four); }) {
      return Monoid::add_four(state, four);
    } else {
      GPUFILTER_UNROLL
      for (const Element& element : four) state = with<Monoid>(state, element);
      return state;
    }
  }

  /// Calls `use` with totals, over some of the list at a time, of the `N` rows from each offset.
  template <int N, class Use>
  GPUFILTER_HD void gather(Indexed<const Element> corner, Outline::List list,
                           const Use& use) const {
    const Quad* quads = offsets + list.first;
    for (int first = 0; first < list.count; first += kLeftAfter) {
      std::array<State, N> totals{};
      // On the GPU, these loads wait for memory together.
      const auto add_quads = [&]<int Count>() {
        std::array<std::array<Element, 4>, Count * N> fours;
        GPUFILTER_UNROLL
        for (int next = 0; next < Count; ++next) {
          const Quad quad = *quads++;
          GPUFILTER_UNROLL
          for (int k = 0; k < 4; ++k) {
            const Element* first_cell = &corner[quad[k]];
            GPUFILTER_UNROLL
            for (int i = 0; i < N; ++i)
              fours[next * N + i][k] = first_cell[i * int64_t{rows.pitch}];
          }
        }
        GPUFILTER_UNROLL
        for (int i = 0; i < Count * N; ++i) totals[i % N] = with_four(totals[i % N], fours[i]);
      };
      int left = std::min(int{kLeftAfter}, list.count - first);
      const auto settle_now_and_then = [&] {
        if constexpr (Settles<Monoid>) {
          if (left % kSettledAfter >= 4) return;
          GPUFILTER_UNROLL
          for (State& total : totals) total = Monoid::settle(total);
        }
      };
      if constexpr (N == 1 && sizeof(Element) <= 4) {
        GPUFILTER_NO_UNROLL
        for (; left >= kSettledAfter; left -= kSettledAfter) {
          add_quads.template operator()<kSettledAfter / 4>();
          totals[0] = settled<Monoid>(totals[0]);
        }
      }
      GPUFILTER_NO_UNROLL
      while (left >= 4) {
        add_quads.template operator()<1>();
        left -= 4;
        settle_now_and_then();
      }
      GPUFILTER_NO_UNROLL
      for (int next = 0; next < left; ++next) {
        GPUFILTER_UNROLL
        for (int i = 0; i < N; ++i)
          totals[i] = with<Monoid>(totals[i], corner[(*quads)[next] + i * rows.pitch]);
      }
      use(totals);
    }
  }

  GPUFILTER_HD void operator()(int x, int group) const {
    const Indexed<const Element> corner(&rows(x, first_row + group * kRows));
    const auto join = [](State& total, const State& more) {
      total = settled<Monoid>(Monoid::combine(total, more));
    };
    State middle = middles.data != nullptr ? middles(x, group) : State{};
    gather<1>(corner, lists.shared,
              [&](const auto& totals) { join(middle, settled<Monoid>(totals[0])); });

    std::array<State, kRows> states;
    GPUFILTER_UNROLL
    for (int i = 0; i < kRows; ++i) states[i] = middle;
    gather<kRows - 1>(corner, lists.tops, [&](const auto& totals) {
      State suffix{};
      GPUFILTER_UNROLL
      for (int i = kRows - 2; i >= 0; --i) {
        join(suffix, totals[i]);
        join(states[i], suffix);
      }
    });
    gather<kRows - 1>(corner, lists.bottoms, [&](const auto& totals) {
      State prefix{};
      GPUFILTER_UNROLL
      for (int i = 1; i < kRows; ++i) {
        join(prefix, totals[i - 1]);
        join(states[i], prefix);
      }
    });
    gather<kRows>(corner, lists.brief, [&](const auto& totals) {
      GPUFILTER_UNROLL
      for (int i = 0; i < kRows; ++i) join(states[i], totals[i]);
    });

    GPUFILTER_UNROLL
    for (int i = 0; i < kRows; ++i) {
      State& result = results(x, group * kRows + i);
      if (adds) join(states[i], result);
      result = states[i];
    }
    // Read back, so that there is one copy of that code.
    GPUFILTER_NO_UNROLL
    for (int row = group * kRows; row < (group + 1) * kRows; ++row) then(x, row, results(x, row));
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

/// Reduces `runs`, whose `dx` count from the first column of `rows`, and calls
/// `then(x, row, state)` with each of the results.
template <class Monoid, class Machine, class Element, class Then>
void trace(Machine& machine, const Rows<Element>& rows, std::span<const Run> runs,
           const Rows<typename Monoid::State>& results, bool adds, const Then& then, Arena& arena) {
  using State = typename Monoid::State;
  const Arena::Scope scratch(arena);
  constexpr int kRows = kGroupRows<Element>;
  const Outline outline(runs, kRows, rows.cells.pitch);
  const int groups = results.cells.height / kRows;
  Matrix<State> middles;
  if (!outline.groups.empty()) {
    const int64_t first = results.top / kRows;
    const auto found = whole_groups<State>(results.cells.width, first, groups, arena);
    const auto totals = room_under<State>(found, outline.groups, rows.cells.width, arena);
    machine.each(totals.cells.width, totals.cells.height,
                 TotalGroups<Monoid, Element>{rows.cells, totals.cells,
                                              static_cast<int>(totals.top * kRows - rows.top)});
    trace<Monoid>(machine, totals, outline.groups, found, false, Nothing{}, arena);
    middles = found.cells;
    if (!arena.measuring()) middles.data = middles.row(static_cast<int>(first - found.top));
  }
  machine.each(results.cells.width, groups,
               Trace<Monoid, Element, Then>{rows.cells, static_cast<int>(results.top - rows.top),
                                            machine.place(outline.offsets, arena), outline.lists,
                                            middles, results.cells, adds, then});
}

}  // namespace outline_steps
}  // namespace gpufilter
