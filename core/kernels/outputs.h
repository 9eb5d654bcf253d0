// The formulas of a pass, and where each writes.
#pragma once

#include <algorithm>
#include <array>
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

// A kernel takes a job's outputs as one of these two. A loop over them costs a GPU registers, so
// the usual case of one is compiled apart.

struct OneOutput {
  Output first;

  /// Calls `finisher.finish(state, output, x, y)` for each output whose cell the nodata policy
  /// doesn't decide, and has the policy write the others.
  template <class Finisher, class State>
  GPUFILTER_HD void finish(const Finisher& finisher, const State& state, int x, int y) const {
    if (!policy_decides(x, y)) finish_undecided(finisher, state, x, y);
  }

  // The same in two steps, for a kernel that saves work where the first returns true.
  [[nodiscard]] GPUFILTER_HD bool policy_decides(int x, int y) const {
    return first.sink.policy_decides(x, y);
  }
  template <class Finisher, class State>
  GPUFILTER_HD void finish_undecided(const Finisher& finisher, const State& state, int x,
                                     int y) const {
    finisher.finish(state, first, x, y);
  }
};

struct ManyOutputs {
  Output first;
  const Output* all = nullptr;
  int count = 0;

  /// See reduce.h for a Machine.
  template <class Machine>
  static ManyOutputs place(Machine& machine, const std::vector<Output>& outputs, Arena& arena) {
    return {outputs.front(), machine.place(outputs, arena), static_cast<int>(outputs.size())};
  }

  template <class Finisher, class State>
  GPUFILTER_HD void finish(const Finisher& finisher, const State& state, int x, int y) const {
    for (int i = 0; i < count; ++i) {
      if (!all[i].sink.policy_decides(x, y)) finisher.finish(state, all[i], x, y);
    }
  }

  static GPUFILTER_HD bool policy_decides(int /*x*/, int /*y*/) { return false; }
  template <class Finisher, class State>
  GPUFILTER_HD void finish_undecided(const Finisher& finisher, const State& state, int x,
                                     int y) const {
    finish(finisher, state, x, y);
  }
};

/// Outputs among a kernel's arguments, where a GPU reads them quickest.
template <int Most>
struct FewOutputs {
  std::array<Output, Most> all;
  int count = 0;

  /// Calls `run` with the first so many, then with the next, and so on.
  template <class Run>
  static void for_groups(const std::vector<Output>& outputs, const Run& run) {
    for (size_t done = 0; done < outputs.size(); done += Most) {
      FewOutputs few{{}, static_cast<int>(std::min<size_t>(Most, outputs.size() - done))};
      std::copy_n(&outputs[done], few.count, few.all.begin());
      run(few);
    }
  }
};

/// Calls `use` with OneOutput or ManyOutputs.
template <class Machine, class Use>
void with_outputs(Machine& machine, const std::vector<Output>& outputs, Arena& arena,
                  const Use& use) {
  if (outputs.size() == 1) return use(OneOutput{outputs.front()});
  use(ManyOutputs::place(machine, outputs, arena));
}

}  // namespace gpufilter
