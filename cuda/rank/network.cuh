// Medians of 3 to 11 by sorting networks, for sinks that keep the source's bits. A thread walks
// down a column of windows, or down two at once where two keys fit a register.
#pragma once

#include <cstdint>

#include "core/kernels/median_network.h"
#include "core/run/execute.h"
#include "cuda/launcher.cuh"

namespace gpufilter::cuda {

/// A warp's patch of results is as wide as the warp, and has `kSections` of this many rows. The
/// warp does `kCount` sections at a time, with a key of each in a register.
inline constexpr int kNetworkRows = 16;

/// Keys of up to 16 bits.
struct NarrowKeys {
  using Value = uint32_t;
  static constexpr int kSections = 2;
  static constexpr int kCount = kComparesPairs ? 2 : 1;

  static __device__ Value min(Value a, Value b) {
    return kCount == 2 ? __vminu2(a, b) : ::min(a, b);
  }
  static __device__ Value max(Value a, Value b) {
    return kCount == 2 ? __vmaxu2(a, b) : ::max(a, b);
  }
};

struct WideKeys : OneValue<uint32_t> {
  static constexpr int kSections = 1;
  static constexpr int kCount = 1;
};

/// Returns one flag a patch, set where it was skipped because its windows miss a cell.
Matrix<uint8_t> median_by_network(const Launcher& launcher, const KernelJob& job, Arena& arena);

/// Does the skipped patches.
void median_by_padded_network(const Launcher& launcher, const KernelJob& job,
                              Matrix<uint8_t> skipped);

}  // namespace gpufilter::cuda
