// Medians of 3 to 11 by sorting networks, for sinks that keep the source's bits. A thread walks
// down a column of windows, or down two at once where two keys fit a register.
#pragma once

#include <cstdint>

#include "core/kernels/median_network.h"
#include "core/run/execute.h"
#include "cuda/launcher.cuh"

namespace gpufilter::cuda {

/// A warp's patch of results is as wide as the warp, and this tall for each key in a register.
inline constexpr int kNetworkRows = 16;

/// Two keys of up to 16 bits. Hopper and later compare both halves in one instruction.
struct KeyPair {
  using Value = uint32_t;
  static constexpr int kCount = 2;

  static __device__ Value min(Value a, Value b) { return __vminu2(a, b); }
  static __device__ Value max(Value a, Value b) { return __vmaxu2(a, b); }
};

struct OneKey : OneValue<uint32_t> {
  static constexpr int kCount = 1;
};

/// Returns one flag a patch, set where it was skipped because its windows miss a cell.
Matrix<uint8_t> median_by_network(const Launcher& launcher, const KernelJob& job, Arena& arena);

/// Does the skipped patches.
void median_by_padded_network(const Launcher& launcher, const KernelJob& job,
                              Matrix<uint8_t> skipped);

}  // namespace gpufilter::cuda
