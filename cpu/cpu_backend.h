// The CPU back end. Each call runs on the calling thread; the patch pipeline brings the threads.
#pragma once

#include <memory>

#include "core/run/backend.h"

namespace gpufilter::cpu {

[[nodiscard]] std::shared_ptr<Backend> open_backend();

}  // namespace gpufilter::cpu
