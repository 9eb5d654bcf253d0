// A loop for bodies that store to addresses which they have just loaded.
#pragma once

#include <array>

#include "core/system/portable.h"

namespace gpufilter::cpu {

/// Calls `use(first, second)` with the pair that `load(i)` gives, for each `i` in order, but loads
/// several ahead. A load that follows a store of unknown address may have to wait for it, so a
/// plain loop can run at the pace of one load's latency after another.
template <class Load, class Use>
GPUFILTER_HD void load_then_use(int count, const Load& load, const Use& use) {
  constexpr int kAhead = 4;
  int done = 0;
  for (; done + kAhead <= count; done += kAhead) {
    const std::array<decltype(load(0)), kAhead> loaded{load(done), load(done + 1), load(done + 2),
                                                       load(done + 3)};
    GPUFILTER_UNROLL
    for (const auto& [first, second] : loaded) use(first, second);
  }
  for (; done < count; ++done) {
    const auto [first, second] = load(done);
    use(first, second);
  }
}

}  // namespace gpufilter::cpu
