// Estimates of how long the CPU takes, for choosing a device and for cutting work.
#pragma once

#include <cstdint>

#include "core/plan/plan.h"

namespace gpufilter {

/// The time that one thread of the CPU back end takes for that many results.
[[nodiscard]] double cpu_seconds(const Plan& plan, int64_t pixels);

/// The same for one row of results, which has its halo to itself.
[[nodiscard]] double cpu_seconds_alone(const Plan& plan, int64_t width);

}  // namespace gpufilter
