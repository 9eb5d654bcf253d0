// Launches kernels on a stream. This is the GPU's Machine (see core/kernels/reduce.h).
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <array>
#include <memory>
#include <span>
#include <tuple>
#include <vector>

#include "core/kernels/slide.h"
#include "core/raster/sink.h"
#include "core/run/arena.h"
#include "cuda/check.h"
#include "cuda/chip.cuh"
#include "cuda/reduce/shared_matrix.cuh"

namespace gpufilter::cuda {

inline constexpr int kWarp = 32;
inline constexpr unsigned kAllLanes = 0xffffffff;

/// A function that mostly waits for memory may name how many blocks must fit a multiprocessor.
template <class Function>
inline constexpr int kBlocksOf = [] {
  if constexpr (requires { Function::kBlocks; }) return Function::kBlocks;
  return 0;
}();

template <class Function>
__global__ void __launch_bounds__(256, kBlocksOf<Function>)
    each_kernel(int width, int height, GPUFILTER_IN_PLACE Function function) {
  const int x = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  const int y = static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y);
  if (x < width && y < height) function(x, y);
}

/// Where cells may be invalid, each result starts by testing its centre. Without this, a thread's
/// results would wait for memory one after the other. Any coordinates are safe.
__device__ __forceinline__ void prefetch_centre(const CellReader& centre, int x, int y) {
  if (!centre.covers(x, y, 1, 1)) return;
  const std::byte* cell = centre.cells + (y * centre.pitch + x) * centre.codec.bytes;
  asm volatile("prefetch.global.L1 [%0];" ::"l"(cell));
}

/// A whole square of the largest states wouldn't fit in shared memory.
template <class State>
inline constexpr int kSlideRows = sizeof(State) > 32 ? kWarp / 2 : kWarp;

/// A block produces a square of states, and consumes them from shared memory so that both steps
/// touch neighbouring addresses, though the second is turned.
template <class Produce, class Consume>
__global__ void __launch_bounds__(kWarp* kWarp / kGroup)
    slide_kernel(ColumnGroups groups, GPUFILTER_IN_PLACE Produce produce,
                 GPUFILTER_IN_PLACE Consume consume) {
  using State = typename Produce::State;
  constexpr int kRows = kSlideRows<State>;
  __shared__ SharedMatrix<State, kRows, kWarp> square;
  const int lane = static_cast<int>(threadIdx.x);
  const int first = static_cast<int>(threadIdx.y) * kGroup;
  const int left = static_cast<int>(blockIdx.x) * kWarp;
  const int top = static_cast<int>(blockIdx.y) * kRows - groups.lead;
  // Where the square is cut short, a warp consumes several of its columns at once.
  const int row = top + lane % kRows;
  const int own_columns = left + first * (kWarp / kRows) + lane / kRows * kGroup;

  if (left + lane < groups.columns && top + first < groups.rows) {
    std::array<State, kGroup> states{};
    produce(left + lane, top + first, states);
#pragma unroll
    for (int i = 0; i < kGroup; ++i) square.set(first + i, lane, states[i]);
  }
  if constexpr (requires { consume.output; }) {
    for (int i = 0; i < kGroup && consume.output.sink.centre.may_be_invalid; ++i) {
      prefetch_centre(consume.output.sink.centre, row, own_columns + i);
    }
  }
  __syncthreads();

#pragma unroll 2
  for (int column = own_columns; column < own_columns + kGroup; ++column) {
    if (column < groups.columns && row >= 0 && row < groups.rows) {
      consume(row, column, square.get(row - top, column - left));
    }
  }
}

inline unsigned blocks_for(int64_t count, int per_block) {
  return static_cast<unsigned>(divide_up<int64_t>(count, per_block));
}

class Launcher {
 public:
  Launcher(cudaStream_t stream, const Arena& arena)
      : stream_(stream), measuring_(arena.measuring()) {}

  [[nodiscard]] cudaStream_t stream() const { return stream_; }
  [[nodiscard]] bool measuring() const { return measuring_; }

  /// Large enough to fill any GPU, and small enough that the widest windows fit a small one.
  static size_t strip_bytes() { return size_t{32} << 20; }

  template <class... Parameters, class... Arguments>
  void launch(void (*kernel)(Parameters...), dim3 grid, dim3 block, size_t shared_bytes,
              const Arguments&... arguments) const {
    if (measuring_) return;
    kernel<<<grid, block, shared_bytes, stream_>>>(arguments...);
    check(cudaGetLastError(), "starting a kernel");
  }

  /// CUDA has read pageable memory by the time the copy returns, so `table` may be a temporary.
  template <class T>
  const T* place(const std::vector<T>& table, Arena& arena) const {
    T* copy = arena.take<T>(table.size());
    if (!measuring_ && !table.empty()) {
      check(cudaMemcpyAsync(copy, table.data(), table.size() * sizeof(T), cudaMemcpyHostToDevice,
                            stream_),
            "uploading a window");
    }
    return copy;
  }

  /// The same for several tables, in one copy.
  template <class... T>
  std::tuple<const T*...> place_all(Arena& arena, const std::vector<T>&... tables) const {
    std::vector<std::byte> bytes;
    const auto append = [&](const auto& table) {
      const size_t start = round_up(bytes.size(), alignof(std::max_align_t));
      bytes.resize(start + std::span(table).size_bytes());
      std::ranges::copy(std::as_bytes(std::span(table)), bytes.data() + start);
      return start;
    };
    const std::array starts{append(tables)...};
    const std::byte* copy = place(bytes, arena);
    auto start = starts.begin();
    return {reinterpret_cast<const T*>(measuring_ ? nullptr : copy + *start++)...};
  }

  template <class T>
  void fill(T* first, size_t count, int byte) const {
    if (measuring_) return;
    check(cudaMemsetAsync(first, byte, count * sizeof(T), stream_), "clearing memory");
  }

  /// Waits for the stream. Not for use while measuring.
  template <class T>
  T fetch(const T* on_device) const {
    // The copy would wait too, but without letting go of its core.
    cudaEvent_t event = nullptr;
    check(cudaEventCreateWithFlags(&event, cudaEventBlockingSync | cudaEventDisableTiming),
          "filtering");
    const std::shared_ptr<void> owner(event, cudaEventDestroy);
    check(cudaEventRecord(event, stream_), "filtering");
    check(cudaEventSynchronize(event), "filtering");

    T copy{};
    check(cudaMemcpyAsync(&copy, on_device, sizeof(T), cudaMemcpyDeviceToHost, stream_),
          "filtering");
    check(cudaStreamSynchronize(stream_), "filtering");
    return copy;
  }

  template <class Function>
  void each(int width, int height, const Function& function) const {
    const dim3 block(64, 4);
    launch(each_kernel<Function>, {blocks_for(width, 64), blocks_for(height, 4)}, block, 0, width,
           height, function);
  }

  template <class Produce, class Consume>
  void slide(const ColumnGroups& groups, const Produce& produce, const Consume& consume) const {
    constexpr int kRows = kSlideRows<typename Produce::State>;
    launch(slide_kernel<Produce, Consume>,
           {blocks_for(groups.columns, kWarp), blocks_for(groups.rows + groups.lead, kRows)},
           {kWarp, kRows / kGroup}, 0, groups, produce, consume);
  }

 private:
  cudaStream_t stream_;
  bool measuring_;
};

}  // namespace gpufilter::cuda
