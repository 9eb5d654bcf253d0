#include "cuda/gpu.h"

#include <algorithm>
#include <new>

#include "core/run/arena.h"
#include "core/run/execute.h"
#include "core/system/error.h"
#include "core/system/pages.h"
#include "cuda/check.h"
#include "cuda/cuda_backend.h"
#include "cuda/kernels.h"
#include "cuda/method.h"
#include "cuda/runtime.h"

namespace gpufilter::cuda {
namespace {

/// Left free for the display and for CUDA itself, which loads kernels as they are first used.
constexpr size_t kHeadroom = size_t{64} << 20;

/// Without padding, so that a whole tile crosses the bus in one piece.
Tile packed_tile(const Rect& rect, const Encoding& encoding, Arena& arena) {
  return {rect, encoding.type, arena.take<std::byte>(rect.area() * bytes_of(encoding.type)),
          encoding.masked ? arena.take<uint8_t>(rect.area()) : nullptr, rect.width};
}

/// A piece's tiles in the device's memory.
struct DeviceTiles {
  DeviceTiles(const Plan& plan, const Rect& rect, Arena& arena) {
    const Rect needed = plan.source_rect(rect);
    for (const PlaneId id : plan.sources()) {
      sources.push_back(packed_tile(needed, plan.planes()[id].encoding, arena));
      tiles.sources.push_back(sources.back().as_const());
    }
    for (const PlaneId id : plan.results()) {
      tiles.results.push_back(packed_tile(rect, plan.planes()[id].encoding, arena));
    }
  }

  std::vector<Tile> sources;  ///< to upload into
  Tiles tiles;
};

void copy(const ConstTile& from, const Tile& to, cudaMemcpyKind direction, cudaStream_t stream) {
  const auto copy_rows = [&](const void* source, void* target, size_t cell) {
    const size_t row = to.rect.width * cell;
    const bool packed = from.pitch == to.rect.width && to.pitch == to.rect.width;
    check(packed ? cudaMemcpyAsync(target, source, row * to.rect.height, direction, stream)
                 : cudaMemcpy2DAsync(target, to.pitch * cell, source, from.pitch * cell, row,
                                     to.rect.height, direction, stream),
          "copying a tile");
  };
  copy_rows(from.cells, to.cells, bytes_of(to.type));
  if (from.mask != nullptr && to.mask != nullptr) copy_rows(from.mask, to.mask, 1);
}

}  // namespace

/// Makes the GPU the calling thread's device.
class Gpu::Current {
 public:
  explicit Current(const Gpu& gpu) { check(cudaSetDevice(gpu.index_), "starting"); }

 private:
  RuntimeUse use_;
};

/// Times the kernels, and waits for them between the jobs of a pass that was cut.
class Gpu::PacedKernels final : public StreamKernels {
 public:
  PacedKernels(const Lane& lane, const Pacing& pacing)
      : StreamKernels(lane.stream, lane.unfinished), lane_(lane), pacing_(pacing) {}

  [[nodiscard]] bool takes(const Pass& pass, Size results) const override {
    return pacing_.takes(pass, results);
  }

  void pause() override {
    mark(lane_.computed);
    wait();
    if (pacing_.stop.stop_requested()) throw Cancelled();
    mark(lane_.resumed);
  }

  void mark(cudaEvent_t event) const { check(cudaEventRecord(event, lane_.stream), "filtering"); }

  /// Waits for the stream, and counts the time from `resumed` to `computed`.
  void wait() {
    mark(lane_.drained);
    check(cudaEventSynchronize(lane_.drained), "filtering");
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, lane_.resumed, lane_.computed), "filtering");
    seconds += milliseconds / 1e3;
    longest = std::max(longest, milliseconds / 1e3);
  }

  double seconds = 0;
  double longest = 0;

 private:
  Lane lane_;
  const Pacing& pacing_;
};

Gpu::Gpu(int index) : index_(index), card_(find_card(index)) {
  const Current current(*this);
  wait_for_runtime_at_exit();
  check(probe_kernels(), "loading kernels");
  size_t free = 0;
  check(cudaMemGetInfo(&free, &total_bytes_), "starting");
}

// cudaHostAlloc takes about nine times as long under the driver's lock, which stalls all streams.
std::byte* Gpu::allocate_pinned(size_t bytes) {
  const Current current(*this);
  std::byte* memory = allocate_pages(bytes);
  if (memory == nullptr) throw std::bad_alloc();
  // Memory that can't be pinned still works, only slower.
  if (cudaHostRegister(memory, bytes, cudaHostRegisterPortable) != cudaSuccess) {
    (void)cudaGetLastError();
  }
  return memory;
}

void Gpu::release_pinned(std::byte* memory, size_t bytes) noexcept {
  free_with(cudaHostUnregister, memory);
  release_pages(memory, bytes);
}

std::byte* Gpu::allocate(size_t bytes) {
  const Current current(*this);
  size_t free = 0;
  size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "allocating memory");
  if (bytes + kHeadroom > free) return nullptr;
  void* memory = nullptr;
  const cudaError_t status = cudaMalloc(&memory, bytes);
  if (status == cudaErrorMemoryAllocation) {
    (void)cudaGetLastError();
    return nullptr;
  }
  check(status, "allocating memory");
  return static_cast<std::byte*>(memory);
}

void Gpu::release(std::byte* memory) noexcept { free_with(cudaFree, memory); }

void Gpu::free_with(cudaError_t (*free)(void*), std::byte* memory) const noexcept {
  try {
    const Current current(*this);
    check(free(memory), "freeing memory");
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // The context has failed or the process is ending. The memory goes with either.
  }
}

size_t Gpu::bytes_for(const Plan& plan, const Rect& rect, const Pacing& pacing) const {
  Arena measure;
  const DeviceTiles device(plan, rect, measure);
  PacedKernels kernels({}, pacing);
  execute(plan, device.tiles, kernels, measure);
  return measure.peak();
}

double Gpu::nominal_seconds(const Pass& pass, Size results) const {
  return card_.nominal_seconds(pass, results);
}

int64_t Gpu::least_parallel_results(const Pass& pass) const {
  return int64_t{card_.multiprocessors} * cuda::least_parallel_results(pass);
}

std::shared_ptr<Gpu::Lane> Gpu::borrow_lane() {
  Lane lane;
  {
    const std::scoped_lock lock(mutex_);
    if (!idle_lanes_.empty()) {
      lane = idle_lanes_.back();
      idle_lanes_.pop_back();
    }
  }
  if (lane.stream == nullptr) {
    check(cudaStreamCreateWithFlags(&lane.stream, cudaStreamNonBlocking), "making a stream");
    check(cudaEventCreate(&lane.resumed), "making a stream");
    check(cudaEventCreate(&lane.computed), "making a stream");
    // Waiting threads sleep: the cores are needed for reading and writing.
    check(cudaEventCreateWithFlags(&lane.drained, cudaEventBlockingSync | cudaEventDisableTiming),
          "making a stream");
    check(cudaMallocHost(reinterpret_cast<void**>(&lane.unfinished), sizeof(int)),
          "making a stream");
  }
  return {new Lane(lane), [this](Lane* borrowed) {
            const std::unique_ptr<Lane> owner(borrowed);
            // After a failure, copies to and from the caller's memory may still be under way.
            (void)cudaStreamSynchronize(borrowed->stream);
            const std::scoped_lock lock(mutex_);
            idle_lanes_.push_back(*borrowed);
          }};
}

double Gpu::run(const Plan& plan, const Tiles& tiles, std::byte* memory, const Pacing& pacing) {
  const Current current(*this);
  const std::shared_ptr<Lane> lane = borrow_lane();
  PacedKernels kernels(*lane, pacing);
  Arena arena(memory);
  const DeviceTiles device(plan, tiles.rect(), arena);

  for (size_t i = 0; i < tiles.sources.size(); ++i) {
    copy(tiles.sources[i], device.sources[i], cudaMemcpyHostToDevice, lane->stream);
  }
  const auto compute = [&] {
    kernels.mark(lane->resumed);
    execute(plan, device.tiles, kernels, arena);
    kernels.mark(lane->computed);
    for (size_t i = 0; i < tiles.results.size(); ++i) {
      copy(device.tiles.results[i].as_const(), tiles.results[i], cudaMemcpyDeviceToHost,
           lane->stream);
    }
    kernels.wait();
  };
  *lane->unfinished = 0;
  compute();
  if (*lane->unfinished != 0) {
    kernels.use_doubles_too();
    compute();
  }

  longest_run_ = std::max<double>(longest_run_, kernels.longest);
  return kernels.seconds;
}

}  // namespace gpufilter::cuda
