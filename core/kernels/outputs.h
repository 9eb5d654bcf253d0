// The formulas of a pass, and where each writes.
#pragma once

#include <vector>

#include "core/kernels/formula.h"
#include "core/raster/sink.h"
#include "core/run/arena.h"
#include "core/system/portable.h"

namespace gpufilter {

struct Output {
  Formula formula;
  Sink sink;
};

/// A job's outputs as a kernel's argument. Most passes have one, so the rest are kept out of line.
struct Outputs {
  Output first;
  const Output* others = nullptr;
  int other_count = 0;

  /// See reduce.h for a Machine.
  template <class Machine>
  static Outputs place(Machine& machine, const std::vector<Output>& all, Arena& arena) {
    if (all.size() == 1) return {all.front()};
    const Output* placed = machine.place(all, arena);
    return {all.front(), placed != nullptr ? placed + 1 : nullptr,
            static_cast<int>(all.size()) - 1};
  }

  /// Calls `finisher.finish(state, output, x, y)` for each output whose cell the nodata policy
  /// doesn't decide, and has the policy write the others.
  template <class Finisher, class State>
  GPUFILTER_HD void finish(const Finisher& finisher, const State& state, int x, int y) const {
    if (!first.sink.policy_decides(x, y)) finisher.finish(state, first, x, y);
    if (other_count != 0) finish_others(finisher, state, x, y, 0);
  }

  /// The same in two steps, for a kernel that can skip a cell: `finish_undecided` follows unless
  /// this returns true.
  [[nodiscard]] GPUFILTER_HD bool policy_decides(int x, int y) const {
    return other_count == 0 && first.sink.policy_decides(x, y);
  }
  template <class Finisher, class State>
  GPUFILTER_HD void finish_undecided(const Finisher& finisher, const State& state, int x,
                                     int y) const {
    if (other_count == 0) return finisher.finish(state, first, x, y);
    finish_others(finisher, state, x, y, -1);
  }

  /// `others[-1]` is a copy of the first.
  template <class Finisher, class State>
  GPUFILTER_RARE void finish_others(Finisher finisher, State state, int x, int y, int from) const {
    for (int i = from; i < other_count; ++i) {
      if (!others[i].sink.policy_decides(x, y)) finisher.finish(state, others[i], x, y);
    }
  }
};

}  // namespace gpufilter
