// One GPU: its memory, its streams, and the trip of a piece there and back.
#pragma once

#include <cuda_runtime_api.h>

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "core/run/offload.h"
#include "cuda/card.h"

namespace gpufilter::cuda {

class Gpu final : public Accelerator {
 public:
  /// Makes the GPU's context. Throws DeviceError if it can't run this build's kernels.
  explicit Gpu(int index);

  [[nodiscard]] int index() const { return index_; }
  [[nodiscard]] size_t total_bytes() const { return total_bytes_; }

  /// Pinned host memory. Throws std::bad_alloc.
  [[nodiscard]] std::byte* allocate_pinned(size_t bytes);
  void release_pinned(std::byte* memory, size_t bytes) noexcept;

  [[nodiscard]] std::byte* allocate(size_t bytes) override;
  void release(std::byte* memory) noexcept override;
  [[nodiscard]] size_t bytes_for(const Plan& plan, const Rect& rect,
                                 const Pacing& pacing) const override;
  [[nodiscard]] double nominal_seconds(const Pass& pass, Size results) const override;
  [[nodiscard]] int64_t least_parallel_results(const Pass& pass) const override;
  double run(const Plan& plan, const Tiles& tiles, std::byte* memory,
             const Pacing& pacing) override;

  /// The longest that kernels have run without a pause since the last call.
  [[nodiscard]] double take_longest_run() { return longest_run_.exchange(0); }

 private:
  /// A stream with its events. Lanes are reused for the life of the process.
  struct Lane {
    cudaStream_t stream = nullptr;
    cudaEvent_t resumed = nullptr;
    cudaEvent_t computed = nullptr;
    cudaEvent_t drained = nullptr;
    int* unfinished = nullptr;  ///< for StreamKernels, in host memory that the GPU can write
  };
  class Current;
  class PacedKernels;

  [[nodiscard]] std::shared_ptr<Lane> borrow_lane();
  void free_with(cudaError_t (*free)(void*), std::byte* memory) const noexcept;

  int index_;
  Card card_;
  size_t total_bytes_ = 0;
  std::atomic<double> longest_run_ = 0;
  std::mutex mutex_;
  std::vector<Lane> idle_lanes_;
};

}  // namespace gpufilter::cuda
