// The Gaussian of a rectangle: one kernel, run twice, that convolves down the columns from shared
// memory and writes its results turned on their side.
#include <numeric>
#include <vector>

#include "core/kernels/blur.h"
#include "cuda/cells/read_cells.cuh"
#include "cuda/cells/store_plainly.cuh"
#include "cuda/convolve/blur.cuh"
#include "cuda/kernels.h"
#include "cuda/method.h"

namespace gpufilter::cuda {
namespace {

/// More rows share each load, but leave registers for fewer threads. These measured fastest.
template <class Real>
constexpr int kRowsPerThread = sizeof(Real) == 4 ? 16 : 8;
constexpr int kLoadedAtOnce = 12;  ///< cells that a thread loads at once

template <class Real>
struct alignas(16) Rows : std::array<Real, kRowsPerThread<Real>> {};

/// Sized to fill the 48 KiB of shared memory that every GPU gives a block.
template <class Real>
struct Layout {
  static constexpr int kRows = sizeof(Real) == 4 ? 128 : 32;
  static constexpr int kWarps = kRows / kRowsPerThread<Real>;
  static constexpr int kStaged = kRows + kTapsPerSubtotal - 1;

  struct Inputs {
    Rows<Real> taps[kTapsPerSubtotal / kRowsPerThread<Real>];
    Real sums[kStaged][kWarp];
    Real weights[kStaged][kWarp];
  };
  union Shared {
    Inputs inputs;
    Blurred<Real> turned[kWarp][kRows + 1];
  };
};

/// Calls `step(first, t, tap)` for tap `first + t`, where `t` is a constant under kRowsPerThread.
template <class Real, class Step>
__device__ __forceinline__ void for_taps(const Rows<Real>* taps, int count, const Step& step) {
  int first = 0;
#pragma unroll 1
  for (; first + kRowsPerThread<Real> <= count; first += kRowsPerThread<Real>) {
    const Rows<Real> some = *taps++;
#pragma unroll
    for (int t = 0; t < kRowsPerThread<Real>; ++t) step(first, t, some[t]);
  }
#pragma unroll
  for (int t = 0; t < kRowsPerThread<Real> - 1; ++t) {
    if (first + t >= count) break;
    step(first, t, (*taps)[t]);
  }
}

/// Adds to `totals[i]` the sum of `taps[t] * column[i + t]`. Each value is loaded once, and slides
/// through registers past the thread's results. Returns what it would have added, bit for bit, for
/// a column that holds `constant` throughout.
template <class Real>
__device__ __forceinline__ Real convolve(const Rows<Real>* taps, int count, const Real* column,
                                         Real constant, Rows<Real>& totals) {
  constexpr int kN = kRowsPerThread<Real>;
  Rows<Real> subtotals{};
  Real of_constant = 0;
  Rows<Real> ring;
#pragma unroll
  for (int i = 0; i < kN - 1; ++i) ring[i] = column[i * kWarp];
  for_taps(taps, count, [&](int first, int t, Real tap) {
    ring[(t + kN - 1) % kN] = column[(first + t + kN - 1) * kWarp];
#pragma unroll
    for (int i = 0; i < kN; ++i) subtotals[i] = fma(tap, ring[(t + i) % kN], subtotals[i]);
    of_constant = fma(tap, constant, of_constant);
  });
#pragma unroll
  for (int i = 0; i < kN; ++i) totals[i] += subtotals[i];
  return of_constant;
}

/// Cells of one column, evenly spaced. Those past `last` repeat it.
struct Spacing {
  int step;
  int last;

  __device__ int2 operator()(size_t i) const { return {0, min(static_cast<int>(i) * step, last)}; }
};

template <class Real, size_t N>
using Cells = std::array<Blurred<Real>, N>;

/// `load` reads down the columns, and takes any row. `store` gets the results with row and column
/// exchanged.
template <class Real, class Load, class Store>
__global__ void __launch_bounds__(kWarp* Layout<Real>::kWarps, 3)
    blur_kernel(int columns, int rows, const Real* taps, int tap_count,
                GPUFILTER_IN_PLACE Load load, GPUFILTER_IN_PLACE Store store) {
  using L = Layout<Real>;
  __shared__ typename L::Shared shared;
  auto& in = shared.inputs;
  const int lane = static_cast<int>(threadIdx.x);
  const int warp = static_cast<int>(threadIdx.y);
  const int thread = warp * kWarp + lane;
  const int left = static_cast<int>(blockIdx.x) * kWarp;
  const int top = static_cast<int>(blockIdx.y) * L::kRows;
  const int column = min(left + lane, columns - 1);
  const int own = warp * kRowsPerThread<Real>;

  Rows<Real> sums{};
  Rows<Real> weights{};
#pragma unroll 1
  for (int first = 0; first < tap_count; first += kTapsPerSubtotal) {
    const int count = min(kTapsPerSubtotal, tap_count - first);
    if (thread < count) {
      in.taps[thread / kRowsPerThread<Real>][thread % kRowsPerThread<Real>] = taps[first + thread];
    }
    // Where no cell is missing, or all are, the weights need no convolution of their own.
    bool whole = true;
    bool empty = true;
    const int last = L::kRows + count - 2;
#pragma unroll 1
    for (int row = warp; row <= last; row += kLoadedAtOnce * L::kWarps) {
      const auto cells = load.read(column, top + first + row, Spacing{L::kWarps, last - row});
#pragma unroll
      for (int i = 0; i < kLoadedAtOnce; ++i) {
        if (row + i * L::kWarps <= last) {
          in.sums[row + i * L::kWarps][lane] = cells[i].sum;
          in.weights[row + i * L::kWarps][lane] = cells[i].weight;
        }
        whole &= cells[i].weight == load.whole_weight;
        empty &= cells[i].weight == 0;
      }
    }
    whole = __syncthreads_and(whole) != 0;
    if (!whole && __syncthreads_and(empty) != 0) continue;

    const Real whole_weight =
        convolve(in.taps, count, &in.sums[own][lane], load.whole_weight, sums);
    if (whole) {
#pragma unroll
      for (int i = 0; i < kRowsPerThread<Real>; ++i) weights[i] += whole_weight;
    } else {
      convolve(in.taps, count, &in.weights[own][lane], Real{}, weights);
    }
    __syncthreads();
  }

#pragma unroll
  for (int i = 0; i < kRowsPerThread<Real>; ++i)
    shared.turned[lane][own + i] = {sums[i], weights[i]};
  __syncthreads();
  constexpr int kStep = kWarp / kRowsPerThread<Real>;
  const int x = thread / L::kRows;
  const int y = thread % L::kRows;
  if (left + x >= columns || top + y >= rows) return;
  Cells<Real, kRowsPerThread<Real>> results;
#pragma unroll
  for (int i = 0; i < kRowsPerThread<Real>; ++i) results[i] = shared.turned[x + i * kStep][y];
  store.write(top + y, left + x, Spacing{kStep, columns - 1 - left - x}, results);
}

template <class Real>
struct LoadSource {
  CellReader source;
  int radius_x;
  int radius_y;
  Real whole_weight = 1;

  __device__ Cells<Real, kLoadedAtOnce> read(int x, int y, Spacing spacing) const {
    const auto values =
        read_values<Real, kLoadedAtOnce>(source, x - radius_x, y - radius_y, spacing);
    Cells<Real, kLoadedAtOnce> cells;
#pragma unroll
    for (int i = 0; i < kLoadedAtOnce; ++i) cells[i] = Blurred<Real>::of(values[i]);
    return cells;
  }
};

template <class Real>
struct Turned {
  Matrix<Blurred<Real>> cells;
  Real whole_weight;  ///< of a cell whose window missed nothing

  __device__ Cells<Real, kLoadedAtOnce> read(int x, int y, Spacing spacing) const {
    Cells<Real, kLoadedAtOnce> column;
#pragma unroll
    for (int i = 0; i < kLoadedAtOnce; ++i) {
      column[i] = cells.data[min(y + spacing(i).y, cells.height - 1) * cells.pitch + x];
    }
    return column;
  }

  __device__ void write(int x, int y, Spacing spacing,
                        const Cells<Real, kRowsPerThread<Real>>& column) const {
    Blurred<Real>* first = &cells(x, y);
#pragma unroll
    for (int i = 0; i < kRowsPerThread<Real>; ++i) {
      if (i * spacing.step <= spacing.last) first[i * spacing.step * cells.pitch] = column[i];
    }
  }
};

template <class Real, class Outputs>
struct StoreResult {
  Outputs outputs;
  bool plain;  ///< as `stores_plainly`

  __device__ void write(int x, int y, Spacing spacing,
                        const Cells<Real, kRowsPerThread<Real>>& column) const {
    const Sink& sink = outputs.first.sink;
    if (!plain || !std::is_same_v<Outputs, OneOutput> || sizeof(Real) != sizeof(float)) {
#pragma unroll
      for (int i = 0; i < kRowsPerThread<Real>; ++i) {
        if (i * spacing.step <= spacing.last) write_any(x, y + i * spacing.step, column[i]);
      }
      return;
    }
    with_formula<Measure::sums>(outputs.first.formula, [&]<class Type>(const Type& formula) {
      std::array<Real, kRowsPerThread<Real>> own{};
      if (sink.centre.may_be_invalid || kNeedsCentre<Type>) {
        own = read_values<Real, kRowsPerThread<Real>>(sink.centre, x, y, spacing);
      }
      float* first = sink.row<float>(y) + x;
      const int stride = spacing.step * static_cast<int>(sink.pitch);
#pragma unroll
      for (int i = 0; i < kRowsPerThread<Real>; ++i) {
        const Real value = formula(column[i].sums(own[i], {}));
        if (i * spacing.step > spacing.last) break;
        first[i * stride] = isnan(own[i]) || isnan(value) ? kMissing<float> : value;
      }
    });
  }

  __device__ __noinline__ void write_any(int x, int y, Blurred<Real> cell) const {
    outputs.finish(BlurFinisher{}, cell, x, y);
  }
};

/// The sum of the taps, as the kernel adds them. A difference would cost only speed.
template <class Real>
Real whole_weight_of(const std::vector<Real>& taps) {
  Real total = 0;
  for (auto first = taps.begin(); first != taps.end();) {
    const auto last = first + std::min<ptrdiff_t>(kTapsPerSubtotal, taps.end() - first);
    total += std::accumulate(first, last, Real{});
    first = last;
  }
  return total;
}

template <class Real, class Load, class Store>
void blur_axis(const Launcher& launcher, const std::vector<Real>& taps, int columns, int rows,
               const Load& load, const Store& store, Arena& arena) {
  launcher.launch(blur_kernel<Real, Load, Store>,
                  {blocks_for(columns, kWarp), blocks_for(rows, Layout<Real>::kRows)},
                  {kWarp, Layout<Real>::kWarps}, 0, columns, rows, launcher.place(taps, arena),
                  static_cast<int>(taps.size()), load, store);
}

template <class Real>
void blur_in(const Launcher& launcher, const KernelJob& job, Arena& arena) {
  const Pass& pass = *job.pass;
  const Window& window = pass.window;
  const int padded_width = job.sink().width + window.width - 1;
  const auto taps_y = taps_of<Real>(pass.bell_y);
  const Turned<Real> turned{arena.matrix<Blurred<Real>>(job.sink().height, padded_width),
                            whole_weight_of(taps_y)};
  blur_axis<Real>(launcher, taps_y, padded_width, job.sink().height,
                  LoadSource<Real>{job.source, window.radius_x(), window.radius_y()}, turned,
                  arena);
  with_outputs(launcher, job.outputs, arena, [&]<class Outputs>(const Outputs& outputs) {
    blur_axis<Real>(launcher, taps_of<Real>(pass.bell_x), job.sink().height, job.sink().width,
                    turned, StoreResult<Real, Outputs>{outputs, stores_plainly(job)}, arena);
  });
}

}  // namespace

void StreamKernels::blur(const KernelJob& job, Arena& arena) {
  const Launcher launcher(stream_, arena);
  if (method_for(*job.pass) == Method::round_blur) return blur_round(launcher, job, arena);
  if (job.pass->in_floats) return blur_in<float>(launcher, job, arena);
  blur_in<double>(launcher, job, arena);
}

}  // namespace gpufilter::cuda
