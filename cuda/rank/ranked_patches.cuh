// Sorted patches in which each cell knows, to within a granule, where it lies in the order.
#pragma once

#include "core/run/execute.h"
#include "cuda/rank/patches.cuh"
#include "cuda/rank/percentile.cuh"
#include "cuda/rank/sliding_histogram.cuh"

namespace gpufilter::cuda {

struct RankedPatches {
  Patches patches;
  Bin* granules;             ///< each patch's cells, row by row; kNoBin for a missing one
  ShortPlace* short_places;  ///< as Patches::places; null if the patches are too large
  Outline outline;           ///< of the window in `granules`
  Percentile percentile;
};

/// Returns one flag for each patch (y) and each warp's width of it (x), set where it gave up; or no
/// flags, for a window that isn't worth trying.
Matrix<uint8_t> rank_by_pivots(const Launcher& launcher, const KernelJob& job,
                               const RankedPatches& ranked, Arena& arena);

/// With `skipped`, does only those columns.
void rank_by_buckets(const Launcher& launcher, const KernelJob& job, const RankedPatches& ranked,
                     Matrix<uint8_t> skipped = {});

}  // namespace gpufilter::cuda
