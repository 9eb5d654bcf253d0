// The CUDA back end. This header needs no CUDA toolkit, and works in builds without one.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "core/run/backend.h"
#include "core/system/memory_limit.h"
#include "cuda/card.h"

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

/// Asks the driver, and makes no context on the GPU. Throws DeviceError.
[[nodiscard]] Card find_card(int index);

/// Starts CUDA on that GPU, which takes some tenths of a second the first time. All back ends of a
/// GPU share one pool of memory, which `limit` bounds while this one's calls run.
/// Throws DeviceError, with the cause and the remedy, if the GPU can't serve.
[[nodiscard]] std::shared_ptr<Backend> open_backend(int index, MemoryLimit limit);

/// Has CUDA start and end sooner, but run fewer pieces at a time. This changes the environment, so
/// it is only for a process that is ours alone and has no other thread yet.
void prefer_quick_start();

/// Whether this process has already paid for starting CUDA. Starts nothing.
[[nodiscard]] bool started();

}  // namespace gpufilter::cuda
