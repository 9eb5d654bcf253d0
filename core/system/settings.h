// The text of the configuration options. Empty text stands for an option that is not set.
#pragma once

#include <cstdint>
#include <string_view>

#include "core/system/memory_limit.h"

namespace gpufilter {

struct DeviceChoice {
  enum class Mode : uint8_t { automatic, cpu, cuda };

  Mode mode = Mode::automatic;
  int index = 0;  ///< the N of `cuda:N`

  bool operator==(const DeviceChoice&) const = default;
};

// Each throws Error, naming the setting and what it accepts.

/// GPUFILTER_DEVICE: `auto`, `cpu`, `cuda` or `cuda:N`.
[[nodiscard]] DeviceChoice parse_device(std::string_view text);

/// GPUFILTER_GPU_MEMORY: `60MB`, `1.5GB` or `25%`. As in GDAL, a megabyte is 2^20 bytes.
[[nodiscard]] MemoryLimit parse_gpu_memory(std::string_view text);

/// GDAL_NUM_THREADS: a count or `ALL_CPUS`. Gives `cores` for that and where unset; at least 1.
[[nodiscard]] int parse_thread_count(std::string_view text, int cores);

}  // namespace gpufilter
