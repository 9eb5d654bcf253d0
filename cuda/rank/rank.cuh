// The methods for small windows of Primitive::rank. cuda/method.cpp chooses among them.
#pragma once

#include <cstdint>

#include "core/run/execute.h"
#include "cuda/launcher.cuh"

namespace gpufilter::cuda {

/// The networks work in blocks of this size, and skip those whose windows miss a cell.
inline constexpr int kNetworkColumns = kWarp;
inline constexpr int kNetworkRows = 16;

/// Returns one flag a block, set where it was skipped.
Matrix<uint8_t> median_by_network(const Launcher& launcher, const KernelJob& job, Arena& arena);

/// With `skipped`, does only those blocks.
void rank_by_bit_planes(const Launcher& launcher, const KernelJob& job,
                        Matrix<uint8_t> skipped = {});

}  // namespace gpufilter::cuda
