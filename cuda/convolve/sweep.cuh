// Takes a block of threads over every cell of its windows, in floats. A thread has a column of
// results, and each value that it loads from shared memory slides through registers past them all.
#pragma once

#include <array>
#include <type_traits>

#include "core/run/execute.h"
#include "cuda/cells/read_cells.cuh"
#include "cuda/convolve/panels.h"
#include "cuda/launcher.cuh"

namespace gpufilter::cuda {

inline constexpr int kSweepGroups = 4;  ///< threads down a block
inline constexpr int kSweepThreads = kBlockColumns * kSweepGroups;

struct SweepJob {
  CellReader source;
  const Panel* panels;
  int panel_count;
  const Stroke* strokes;
  const Taps* weights;
  const Taps* distances;
  int lead;  ///< rows that blocks start above the job, so that groups are aligned to the raster
};

struct Tap {
  float weight;
  float distance;
};

/// Every thread of the block must make the same calls.
template <int Rows>
class Sweep {
 public:
  template <class T>
  using Each = std::array<T, Rows>;

  static dim3 grid(const Sink& sink, int lead) {
    return {blocks_for(sink.width, kBlockColumns),
            blocks_for(sink.height + lead, Rows * kSweepGroups)};
  }

  __device__ explicit Sweep(const SweepJob& job) : job_(job) { stage<Rows>(job.panels[0]); }

  /// Of the thread's first result, which may lie outside the job.
  [[nodiscard]] __device__ int x() const { return left() + column(); }
  [[nodiscard]] __device__ int y() const { return top() + row(); }

  /// Whether every cell that the block has seen is valid and finite.
  [[nodiscard]] __device__ bool regular() const { return all_regular_; }

  /// The cell at an offset from each result's centre.
  __device__ Each<float> cells_at(int dx, int dy) {
    if (dx < staged_.dx || dx >= staged_.dx + staged_.width || dy < staged_.dy ||
        dy >= staged_.dy + staged_.height) {
      restage({dx, dy});
    }
    const float* first = corner() + (dy - staged_.dy) * kStagedPitch + dx - staged_.dx;
    Each<float> cells;
#pragma unroll
    for (int i = 0; i < Rows; ++i) cells[i] = first[i * kStagedPitch];
    return cells;
  }

  /// Calls `visit(regular, i, load(regular, value), tap)` for each cell of result `i`'s window, and
  /// `settle(i)` every few dozen cells. A missing cell is NaN. `regular` is a bool_constant, which
  /// promises a finite value; without `Quick` it is always false, and the code half as long.
  template <bool Quick, class Load, class Visit, class Settle>
  __device__ void run(const Load& load, const Visit& visit, const Settle& settle) {
#pragma unroll 1
    for (int index = 0; index < job_.panel_count; ++index) {
      const Panel panel = job_.panels[index];
      if (panel.end != staged_.end) restage(panel);
      const auto strokes = [&](auto regular) {
#pragma unroll 1
        for (int next = panel.first; next < panel.end; ++next) {
          const Stroke stroke = job_.strokes[next];
          slide(regular, stroke, load, visit);
          if (stroke.settles == 0) continue;
#pragma unroll
          for (int i = 0; i < Rows; ++i) settle(i);
        }
      };
      Quick&& regular_ ? strokes(std::bool_constant<Quick>{}) : strokes(std::false_type{});
    }
  }

 private:
  static __device__ float* shared() {
    __shared__ float cells[(Rows * kSweepGroups + kPanelSide - 1) * kStagedPitch];
    return cells;
  }
  static __device__ int column() { return static_cast<int>(threadIdx.x) % kBlockColumns; }
  static __device__ int row() { return static_cast<int>(threadIdx.x) / kBlockColumns * Rows; }
  static __device__ const float* corner() { return shared() + row() * kStagedPitch + column(); }
  static __device__ int left() { return static_cast<int>(blockIdx.x) * kBlockColumns; }
  [[nodiscard]] __device__ int top() const {
    // The last row of blocks starts first: at the raster's edge it is slower, and would finish
    // alone.
    const unsigned block = (blockIdx.y == 0 ? gridDim.y : blockIdx.y) - 1;
    return static_cast<int>(block) * Rows * kSweepGroups - job_.lead;
  }

  /// Fills shared memory, and returns whether all its cells are finite.
  template <int AtOnce>
  static __device__ __forceinline__ bool load_cells(const CellReader& source, int left, int top,
                                                    int width, int height) {
    const auto share = [&](int threads) {
      return static_cast<int>(__fdividef(static_cast<float>(threads) + 0.5F, width));
    };
    const int step = share(kSweepThreads);
    const int first = share(static_cast<int>(threadIdx.x));
    const int x = static_cast<int>(threadIdx.x) - first * width;
    bool regular = true;
#pragma unroll 1
    for (int y = first < step ? first : height; y < height; y += AtOnce * step) {
      const auto values = read_column<AtOnce>(source, left + x, top + y, step);
      float* const cells = shared() + y * kStagedPitch + x;
#pragma unroll
      for (int i = 0; i < AtOnce; ++i) {
        const bool wanted = y + i * step < height;
        if (wanted) cells[i * step * kStagedPitch] = values[i];
        regular &= !wanted || isfinite(values[i]);
      }
    }
    return __syncthreads_and(regular) != 0;
  }

  template <int AtOnce>
  __device__ void stage(const Panel& panel) {
    staged_ = panel;
    regular_ =
        load_cells<AtOnce>(job_.source, left() + panel.dx, top() + panel.dy,
                           kBlockColumns + panel.width - 1, Rows * kSweepGroups + panel.height - 1);
    all_regular_ &= regular_;
  }

  /// By now the thread's registers are in use, so it loads few cells at once.
  __device__ void restage(const Panel& panel) {
    __syncthreads();
    stage<Rows / 2>(panel);
  }

  template <class Regular, class Load, class Visit>
  __device__ void slide(Regular regular, const Stroke& stroke, const Load& load,
                        const Visit& visit) const {
    const float* cells = corner() + stroke.start;
    Each<float> ring;
#pragma unroll
    for (int i = 0; i < Rows - 1; ++i) ring[i] = load(regular, cells[i * kStagedPitch]);

    int taps = stroke.taps;
    Taps weights;
    Taps distances;
    const auto step = [&](int t) {
      if (t % 4 == 0) {
        weights = job_.weights[taps + t / 4];
        distances = job_.distances[taps + t / 4];
      }
      ring[(t + Rows - 1) % Rows] = load(regular, cells[(t + Rows - 1) * kStagedPitch]);
#pragma unroll
      for (int i = 0; i < Rows; ++i) {
        visit(regular, i, ring[(t + i) % Rows], Tap{weights[t % 4], distances[t % 4]});
      }
    };
    int left = stroke.length;
#pragma unroll 1
    for (; left >= Rows; left -= Rows, taps += Rows / 4, cells += Rows * kStagedPitch) {
#pragma unroll
      for (int t = 0; t < Rows; ++t) step(t);
    }
    last_steps<0, Rows / 2>(left, step);
  }

  /// Takes `count` steps, a bit of it at a time, so that loads can start ahead of their step.
  template <int First, int Bit, class Step>
  static __device__ __forceinline__ void last_steps(int count, const Step& step) {
    if constexpr (Bit > 0) {
      if ((count & Bit) == 0) return last_steps<First, Bit / 2>(count, step);
#pragma unroll
      for (int t = First; t < First + Bit; ++t) step(t);
      last_steps<First + Bit, Bit / 2>(count, step);
    }
  }

  const SweepJob& job_;
  Panel staged_;
  bool regular_ = true;
  bool all_regular_ = true;
};

/// Whether all of a block's centres are missing.
template <size_t Rows>
__device__ __forceinline__ bool all_missing(const std::array<float, Rows>& centres) {
  bool missing = true;
#pragma unroll
  for (const float centre : centres) missing &= isnan(centre);
  return __syncthreads_and(missing) != 0;
}

/// Calls `store(i, y)` for those of a thread's results that lie within the job.
template <int Rows, class Store>
__device__ __forceinline__ void for_results(const Sweep<Rows>& sweep, const Sink& sink,
                                            const Store& store) {
  if (sweep.x() >= sink.width) return;
#pragma unroll
  for (int i = 0; i < Rows; ++i) {
    const int y = sweep.y() + i;
    if (static_cast<unsigned>(y) < static_cast<unsigned>(sink.height)) store(i, y);
  }
}

}  // namespace gpufilter::cuda
