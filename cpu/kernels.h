// The CPU's kernels, for each Primitive.
#pragma once

#include <cstdint>

#include "core/run/execute.h"
#include "cpu/worker.h"

namespace gpufilter::cpu {

void reduce(const KernelJob& job, const Worker& worker);
void blur(const KernelJob& job, const Worker& worker);
void stencil(const KernelJob& job, const Worker& worker);
void rank(const KernelJob& job, const Worker& worker);
void frequency(const KernelJob& job, const Worker& worker);
void pairs(const KernelJob& job, const Worker& worker);
/// Primitive::fit, `rays` and `visit`, and RankMethod::sorted_window.
void by_lanes(const KernelJob& job, const Worker& worker);
void program(const KernelJob& job, const Worker& worker);
void convert(const KernelJob& job, const Worker& worker);

/// As Kernels::find_validity.
void find_validity(const KernelJob& job, const Worker& worker);

/// Whether `reduce` takes the pass's moments from exact sums, which is the quicker way.
[[nodiscard]] bool sums_squares_exactly(const Pass& pass);

/// Whether `blur` takes a rectangle in floats. Its formulas then work in floats, which apply no
/// scale.
[[nodiscard]] bool blurs_in_floats(const Pass& pass);

enum class RankMethod : uint8_t { compiled_network, generated_network, sorted_window, sliding };

/// The most that RankMethod::sorted_window serves.
inline constexpr int kMostSortedCells = 49;

/// How `rank` serves the pass's windows that miss no cell.
[[nodiscard]] RankMethod rank_method(const Pass& pass);

}  // namespace gpufilter::cpu
