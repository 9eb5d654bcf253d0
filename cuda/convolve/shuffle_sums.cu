// Weighted sums of the smallest windows, which cost little more than reading their cells. A thread
// reads one column, and gets its neighbours' by shuffles.
#include <array>

#include "cuda/cells/read_cells.cuh"
#include "cuda/convolve/float_sums.cuh"

namespace gpufilter::cuda {
namespace {

constexpr int kRows = 8;
constexpr int kWarps = 4;

template <int Side>
struct Arguments {
  static constexpr int kRadius = Side / 2;
  static constexpr int kAcross = kWarp - Side + 1;  ///< results in a warp's row

  CellReader source;
  Output output;
  Weighing weighing;
  std::array<std::array<float, Side>, Side> weights;  ///< 0 beyond a smaller window
  float unit;
  float weight;  ///< of a whole window, times `unit`
};

/// For a window that holds an infinity or a huge value.
template <int Side>
__device__ __noinline__ void store_by_doubles(const Arguments<Side>& a, int x, int y) {
  const auto stand_in =
      a.weighing.missing_is_centre ? a.source.template raw<float>(x, y) : kMissing<float>;
  double sum = 0;
  double weight = 0;
#pragma unroll 1
  for (int i = 0; i < Side * Side; ++i) {
    const float own = a.weights[i / Side][i % Side];
    float value = a.source.template raw<float>(x + i % Side - a.kRadius, y + i / Side - a.kRadius);
    if (isnan(value)) value = stand_in;
    if (own == 0 || isnan(value)) continue;
    sum += double{own} * value;
    weight += own;
  }
  finish_sums(weight * a.unit, sum * a.unit, false, a.output, x, y);
}

template <int Side>
__global__ void __launch_bounds__(kWarp* kWarps, 8)
    shuffle_kernel(GPUFILTER_IN_PLACE Arguments<Side> a) {
  constexpr int kRadius = Side / 2;
  const Sink& sink = a.output.sink;
  const int lane = static_cast<int>(threadIdx.x);
  const int left = static_cast<int>(blockIdx.x * kWarps + threadIdx.y) * a.kAcross;
  const int x = left + lane - kRadius;
  const int top = static_cast<int>(blockIdx.y) * kRows;
  if (left >= sink.width) return;

  const auto column = read_column<kRows + Side - 1>(a.source, x, top - kRadius, 1);
  std::array<float, kRows> centres;
#pragma unroll
  for (int i = 0; i < kRows; ++i) centres[i] = column[i + kRadius];
  std::array<float, kRows> origins = centres;
  if (const int2 anchor = a.weighing.anchor; anchor.x != 0 || anchor.y != 0) {
    origins = read_column<kRows>(a.source, x + anchor.x, top + anchor.y, 1);
  }
  bool regular = true;
#pragma unroll
  for (const float value : column) regular &= fabsf(value) < kOrdinary;

  /// Calls `visit(i, weight, value)` for each cell of result `i`'s window, row by row.
  const auto for_cells = [&](const auto& visit) {
#pragma unroll
    for (int row = 0; row < kRows + Side - 1; ++row) {
#pragma unroll
      for (int dx = 0; dx < Side; ++dx) {
        const float value =
            dx == kRadius ? column[row] : __shfl_sync(kAllLanes, column[row], lane + dx - kRadius);
#pragma unroll
        for (int dy = 0; dy < Side; ++dy) {
          if (row - dy >= 0 && row - dy < kRows) visit(row - dy, a.weights[dy][dx], value);
        }
      }
    }
  };
  const bool stores = lane >= kRadius && lane < kWarp - kRadius && x < sink.width;
  std::array<float, kRows> sums{};
  const auto store = [&](const auto& weight_of) {
    if (!stores) return;
    with_formula<Measure::sums>(a.output.formula, [&](const auto& formula) {
      store_plainly(sink, x, top, centres, [&](int i) {
        return formula(Sums<float>{
            weight_of(i), __fmul_rn(sums[i], a.unit), centres[i], false, {}, origins[i]});
      });
    });
  };

  // Where no cell is missing, this gives the same bits as the rest.
  if (__all_sync(kAllLanes, regular)) {
    for_cells([&](int i, float weight, float value) {
      sums[i] = fmaf(weight, value - origins[i], sums[i]);
    });
    return store([&](int) { return a.weight; });
  }

#pragma unroll
  for (float& origin : origins) origin = fabsf(origin) < kOrdinary ? origin : 0;
  std::array<float, kRows> weights{};
  std::array<float, kRows> sizes{};
  for_cells([&](int i, float weight, float value) {
    const float valid = isnan(value) ? 0 : 1;
    // An infinity that the window doesn't hold must leave no trace.
    const float sum = fmaf(weight, value - origins[i], sums[i]);
    sums[i] = isnan(value) || weight == 0 ? sums[i] : sum;
    weights[i] = fmaf(weight, valid, weights[i]);
    sizes[i] = fmaf(fabsf(weight), valid, sizes[i]);
  });
  unsigned redone = 0;
#pragma unroll
  for (int i = 0; i < kRows; ++i) {
    const float centre = centres[i];
    const float missed = a.weighing.whole - weights[i];
    if (a.weighing.missing_is_centre && missed != 0)
      sums[i] = fmaf(centre - origins[i], missed, sums[i]);
    weights[i] = a.weighing.missing_is_centre || missed == 0 ? a.weight : weights[i] * a.unit;
    const bool huge = !(fabsf(sums[i]) < 1e3F * kOrdinary) || isinf(centre);
    if (sizes[i] == 0) {
      weights[i] = kMissing<float>;
    } else if (huge && !isnan(centre) && stores && top + i < sink.height) {
      redone |= 1U << i;
    }
  }
  store([&](int i) { return weights[i]; });
  for (; redone != 0; redone &= redone - 1)
    store_by_doubles(a, x, top + __ffs(static_cast<int>(redone)) - 1);
}

template <int Side>
void launch(const Launcher& launcher, const KernelJob& job) {
  const Window& window = job.pass->window;
  Arguments<Side> a{job.source, job.outputs.front(), Weighing(*job.pass)};
  for (int dy = -window.radius_y(); dy <= window.radius_y(); ++dy) {
    for (int dx = -window.radius_x(); dx <= window.radius_x(); ++dx) {
      a.weighing.whole += a.weights[dy + a.kRadius][dx + a.kRadius] =
          a.weighing.of(window.weight(dx, dy));
    }
  }
  a.unit = static_cast<float>(a.weighing.unit);
  a.weight = static_cast<float>(a.weighing.exact * a.weighing.unit);
  launcher.launch(
      shuffle_kernel<Side>,
      {blocks_for(job.sink().width, kWarps * a.kAcross), blocks_for(job.sink().height, kRows)},
      {kWarp, kWarps}, 0, a);
}

}  // namespace

void shuffle_sums(const Launcher& launcher, const KernelJob& job) {
  const Window& window = job.pass->window;
  if (std::max(window.width, window.height) <= 3) return launch<3>(launcher, job);
  launch<kMostShuffledSide>(launcher, job);
}

}  // namespace gpufilter::cuda
