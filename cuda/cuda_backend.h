// The CUDA back end. This header needs no CUDA toolkit, and works in builds without one.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "core/run/backend.h"
#include "core/system/memory_limit.h"

namespace gpufilter::cuda {

struct DeviceInfo {
  int index = 0;
  std::string name;
  int major = 0;  ///< compute capability
  int minor = 0;
  size_t memory_bytes = 0;
};

/// At least one GPU. Throws DeviceError, with the cause and the remedy, where there is none.
[[nodiscard]] std::vector<DeviceInfo> list_devices();

/// Starts CUDA on that GPU, which takes some tenths of a second the first time. All back ends of a
/// GPU share one pool of memory, which `limit` bounds while this one's calls run.
/// Throws DeviceError, with the cause and the remedy, if the GPU can't serve.
[[nodiscard]] std::shared_ptr<Backend> open_backend(int index, MemoryLimit limit);

/// Whether this process has already paid for starting CUDA. Starts nothing.
[[nodiscard]] bool started();

}  // namespace gpufilter::cuda
