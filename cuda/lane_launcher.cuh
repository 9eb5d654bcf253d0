// The GPU's Machine for the kernels of core/kernels/lanes.h.
#pragma once

#include <array>

#include "core/run/execute.h"
#include "cuda/cells/pad_values.cuh"
#include "cuda/launcher.cuh"

namespace gpufilter::cuda {

/// Sink's tests and conversions, kept out of a kernel that seldom needs them.
template <class Real>
__device__ __noinline__ void store_by_sink(const Sink& sink, int x, int y, Real value) {
  if (!sink.policy_decides(x, y)) sink.store(x, y, value);
}

/// One thread's results.
template <int Count>
struct Lanes {
  static constexpr int kCount = Count;
  static constexpr int kStride = kWarp;
  static constexpr size_t kAlignment = sizeof(double);

  int x;
  int y;

  template <class Real>
  __device__ void load(const CellReader& source, int /*width*/,
                       std::array<Real, Count>& values) const {
    values = read_values<Real, Count>(source, x, y, [](int i) { return int2{i * kStride, 0}; });
  }

  template <class Real>
  __device__ void store(const Sink& sink, const std::array<Real, Count>& values) const {
    const CellReader& centre = sink.centre;
    const bool fills = sink.policy == NodataPolicy::fill;
    const bool plain = sink.plain_float && (fills || sink.policy == NodataPolicy::ignore) &&
                       centre.codec.bytes <= 4 && sink.validity.data == nullptr;
#pragma unroll
    for (int lane = 0; lane < Count; ++lane) {
      const int column = x + lane * kStride;
      if (column >= sink.width) return;
      if (plain) {
        const bool valid =
            (fills || centre.inside<uint32_t>(column, y).valid) && !isnan(values[lane]);
        sink.row<float>(y)[column] = valid ? static_cast<float>(values[lane]) : kMissing<float>;
      } else {
        store_by_sink(sink, column, y, values[lane]);
      }
    }
  }
};

/// A block's warps take rows below one another, whose windows share most of their cells.
template <class Kernel>
inline constexpr int kLaneRows = Kernel::kGpuLanes == 1 ? 8 : 4;

template <class Kernel>
__global__ void __launch_bounds__(kWarp* kLaneRows<Kernel>, kBlocksOf<Kernel>)
    lanes_kernel(int width, int height, GPUFILTER_IN_PLACE Kernel kernel) {
  const int x = static_cast<int>(blockIdx.x * kWarp * Kernel::kGpuLanes + threadIdx.x);
  const int y = static_cast<int>(blockIdx.y * kLaneRows<Kernel> + threadIdx.y);
  if (x < width && y < height) kernel(Lanes<Kernel::kGpuLanes>{x, y});
}

class LaneLauncher : public Launcher {
 public:
  static constexpr bool kQuickDoubles = false;

  /// `most_lanes` is the largest `kGpuLanes` of the kernels that will read what it pads.
  LaneLauncher(cudaStream_t stream, const Arena& arena, int most_lanes)
      : Launcher(stream, arena), overhang_((most_lanes - 1) * kWarp) {}

  /// Each strip's launches end with its slow edges, so there should be few.
  static size_t strip_bytes() { return size_t{128} << 20; }

  /// Only kernels of one lane use these, and that never overhangs.
  template <class T>
  [[nodiscard]] Matrix<T> matrix(int width, int height, Arena& arena) const {
    return arena.matrix<T>(width, height);
  }

  template <class Real>
  [[nodiscard]] Matrix<Real> padded(const CellReader& source, const KernelJob& job,
                                    Arena& arena) const {
    return pad_values<Real>(*this, source, job, arena, overhang_);
  }

  template <class Kernel>
  void lanes(int width, int height, const Kernel& kernel) const {
    launch(lanes_kernel<Kernel>,
           {blocks_for(width, kWarp * Kernel::kGpuLanes), blocks_for(height, kLaneRows<Kernel>)},
           {kWarp, kLaneRows<Kernel>}, 0, width, height, kernel);
  }

 private:
  int overhang_;
};

}  // namespace gpufilter::cuda
