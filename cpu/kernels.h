// The CPU's kernels, one for each KernelFamily.
#pragma once

#include <cstdint>

#include "core/execute.h"
#include "cpu/worker.h"

namespace gpufilter::cpu {

void reduce(const Job& job, const Worker& worker);
void blur(const Job& job, const Worker& worker);
void stencil(const Job& job, const Worker& worker);
void rank(const Job& job, const Worker& worker);
void census(const Job& job, const Worker& worker);

enum class RankMethod : uint8_t { network, tiles, sliding };

/// How `rank` serves the pass's windows that miss no cell.
[[nodiscard]] RankMethod rank_method(const Pass& pass);

}  // namespace gpufilter::cpu
