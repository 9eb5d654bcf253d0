#include "cuda/cuda_backend.h"

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <format>
#include <map>
#include <mutex>

#include "core/run/memory_pool.h"
#include "core/run/offload.h"
#include "core/system/process.h"
#include "cuda/gpu.h"
#include "cuda/method.h"
#include "cuda/runtime.h"

namespace gpufilter::cuda {
namespace {

/// Long enough to span a user's pause between two pans of a map.
constexpr std::chrono::seconds kIdleTime{3};

/// What all back ends of one GPU share.
struct Shared {
  explicit Shared(int index)
      : gpu(std::make_shared<Gpu>(index)),
        offload(gpu, kIdleTime),
        pinned(std::make_shared<MemoryPool>(
            MemoryPool::Supply{
                [device = gpu](size_t bytes) { return device->allocate_pinned(bytes); },
                [device = gpu](std::byte* memory, size_t bytes) {
                  device->release_pinned(memory, bytes);
                }},
            kIdleTime)) {}

  std::shared_ptr<Gpu> gpu;
  Offload offload;
  std::shared_ptr<MemoryPool> pinned;
};

struct Registry {
  std::mutex mutex;
  std::map<int, Shared> gpus;
  std::atomic<bool> started = false;
};

class CudaBackend final : public Backend {
 public:
  CudaBackend(Shared& shared, MemoryLimit limit)
      : shared_(shared), limit_(limit.on_device_of(shared.gpu->total_bytes())) {}

  [[nodiscard]] std::string name() const override {
    return std::format("cuda:{}", shared_.gpu->index());
  }

  [[nodiscard]] HostBuffer allocate(size_t bytes) override {
    refuse_forked_child();
    return shared_.pinned->acquire(bytes);
  }

  void run(const Plan& plan, const Tiles& tiles, const std::stop_token& stop) override {
    refuse_forked_child();
    shared_.offload.run(plan, tiles, limit_, stop);
  }

  [[nodiscard]] size_t peak_device_bytes() const override {
    return generation_ == process_generation() ? shared_.offload.memory().peak() : 0;
  }

  [[nodiscard]] std::string describe(const Pass& pass) const override {
    return std::string(name_of(method_for(pass)));
  }

 private:
  Shared& shared_;
  size_t limit_;
  unsigned generation_ = process_generation();
};

}  // namespace

std::shared_ptr<Backend> open_backend(int index, MemoryLimit limit) {
  const RuntimeUse use;
  Registry& registry = process_wide<Registry>().get();
  const std::scoped_lock lock(registry.mutex);
  Shared& shared = registry.gpus.try_emplace(index, index).first->second;
  registry.started = true;
  return std::make_shared<CudaBackend>(shared, limit);
}

void prefer_quick_start() {
  // Each of the usual eight takes the driver some milliseconds to make, and again to free.
  setenv("CUDA_DEVICE_MAX_CONNECTIONS", "2", /*overwrite=*/0);  // NOLINT(concurrency-mt-unsafe)
}

bool started() { return process_wide<Registry>().get().started; }

}  // namespace gpufilter::cuda
