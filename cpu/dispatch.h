// Calls the copy of a function that suits this processor. Highway's own macros take templates only
// from its release 1.2, which is later than Ubuntu 24.04's.
#pragma once

#include <hwy/highway.h>

#include <array>
#include <cstddef>

namespace gpufilter::cpu {

/// Into the tables of Highway's HWY_CHOOSE_TARGET_LIST, after a first entry that is never chosen.
inline size_t target_index() {
  hwy::ChosenTarget& chosen = hwy::GetChosenTarget();
  if (!chosen.IsInitialized()) chosen.Update(hwy::SupportedTargets());
  return chosen.GetIndex();
}

}  // namespace gpufilter::cpu

/// `function` is in HWY_NAMESPACE. This is for the HWY_ONCE part of its file.
#define GPUFILTER_BEST(function)                                                           \
  ([] {                                                                                    \
    static constexpr std::array<decltype(&HWY_STATIC_DISPATCH(function)),                  \
                                HWY_MAX_DYNAMIC_TARGETS + 2>                               \
        kCopies{nullptr, HWY_CHOOSE_TARGET_LIST(function), HWY_CHOOSE_FALLBACK(function)}; \
    return kCopies[gpufilter::cpu::target_index()];                                        \
  }())
