// The sorting networks, for patches whose windows miss no cell.
#include "core/kernels/median_network.h"
#include "cuda/rank/network.cuh"

namespace gpufilter::cuda {
namespace {

constexpr int kThreads = 128;

/// Integers of one or two bytes.
template <class Cell>
struct NarrowLanes : NarrowKeys {
  using Storage = Cell;

  static __device__ Value load(const Cell* cell, int64_t apart, uint32_t sign) {
    if (kCount == 1) return __ldg(cell) ^ sign;
    return __byte_perm(__ldg(cell), __ldg(cell + apart), 0x5410) ^ (sign * 0x10001U);
  }
  static __device__ void store(Cell* cell, int64_t apart, uint32_t sign, Value keys) {
    keys ^= sign * 0x10001U;
    cell[0] = static_cast<Cell>(keys);
    if (kCount == 2) cell[apart] = static_cast<Cell>(keys >> 16U);
  }
};

struct IntegerLanes : WideKeys {
  using Storage = uint32_t;

  static __device__ Value load(const Storage* cell, int64_t /*apart*/, uint32_t sign) {
    return __ldg(cell) ^ sign;
  }
  static __device__ void store(Storage* cell, int64_t /*apart*/, uint32_t sign, Value key) {
    *cell = key ^ sign;
  }
};

struct FloatLanes {
  using Storage = uint32_t;
  using Value = float;
  static constexpr int kSections = 1;
  static constexpr int kCount = 1;

  static __device__ Value min(Value a, Value b) { return fminf(a, b); }
  static __device__ Value max(Value a, Value b) { return fmaxf(a, b); }
  static __device__ Value load(const Storage* cell, int64_t /*apart*/, uint32_t /*sign*/) {
    return __uint_as_float(__ldg(cell));
  }
  /// Adding 0 turns -0 into the +0 that its key would give.
  static __device__ void store(Storage* cell, int64_t /*apart*/, uint32_t /*sign*/, Value value) {
    *cell = __float_as_uint(__fadd_rn(value, 0));
  }
};

enum class Coverage : uint8_t { none, partial, whole };

/// How much of a box, a little wider than the warp, is valid.
template <class Storage, int Width, int Height>
__device__ Coverage coverage_of(const CellReader& source, int left, int top, int lane) {
  const auto pitch = static_cast<int>(source.pitch);
  const auto scan = [&](const auto* corner, const auto& is_valid) {
    bool all = true;
    bool any = false;
    const auto look = [&](int offset) {
      const bool valid = is_valid(__ldg(corner + offset));
      all &= valid;
      any |= valid;
    };
#pragma unroll
    for (int y = 0; y < Height; ++y) look(y * pitch + lane);
    constexpr int kRest = Width - kWarp;
#pragma unroll
    for (int first = 0; first < kRest * Height; first += kWarp) {
      const int i = min(first + lane, kRest * Height - 1);
      look(i / kRest * pitch + kWarp + i % kRest);
    }
    if (__all_sync(kAllLanes, all)) return Coverage::whole;
    return __any_sync(kAllLanes, any) ? Coverage::partial : Coverage::none;
  };
  const Codec& codec = source.codec;
  const Storage* cells = source.row<Storage>(top) + left;
  const Coverage by_value =
      sizeof(Storage) == 4
          ? scan(cells, [&](uint32_t bits) { return codec.is_valid(bits); })
          : scan(cells,
                 [nodata = codec.nodata_mask != 0 ? static_cast<uint32_t>(codec.nodata_first)
                                                  : ~0U](uint32_t bits) { return bits != nodata; });
  if (source.mask == nullptr) return by_value;
  return std::min(by_value, scan(source.mask + top * source.pitch + left,
                                 [](uint8_t flag) { return flag != 0; }));
}

/// Stores the medians of `Lanes::kCount` sections of a column, from `top` down.
template <class Lanes, int Side>
__device__ __forceinline__ void walk_column(const CellReader& source, const Sink& sink, int x,
                                            int top) {
  using Storage = typename Lanes::Storage;
  using Column = typename Networks<Lanes>::template Column<Side>;
  constexpr int kRadius = Side / 2;
  const auto sign = static_cast<uint32_t>(source.codec.sign);
  const Storage* corner = source.row<Storage>(top - kRadius) + (x - kRadius);
  const auto load = [&](int y) {
    typename Column::Row row;
#pragma unroll
    for (int i = 0; i < Side; ++i) {
      row[i] = Lanes::load(corner + y * source.pitch + i, kNetworkRows * source.pitch, sign);
    }
    return row;
  };
  Column column(load);
  // Unrolled, the largest networks would outgrow the instruction cache.
#pragma unroll(Side < 9 ? kNetworkRows / 2 : 1)
  for (int y = 0; y < kNetworkRows; y += 2) {
    const auto medians = column.step(load(y + Side - 1), load(y + Side));
    Lanes::store(sink.row<Storage>(top + y) + x, kNetworkRows * sink.pitch, sign, medians[0]);
    Lanes::store(sink.row<Storage>(top + y + 1) + x, kNetworkRows * sink.pitch, sign, medians[1]);
  }
}

template <class Lanes, int Side>
__global__ void __launch_bounds__(kThreads)
    network_kernel(GPUFILTER_IN_PLACE CellReader source, GPUFILTER_IN_PLACE Sink sink,
                   Matrix<uint8_t> skipped) {
  using Storage = typename Lanes::Storage;
  constexpr int kRadius = Side / 2;
  constexpr int kRows = kNetworkRows * Lanes::kSections;
  const int lane = static_cast<int>(threadIdx.x) % kWarp;
  const int x = static_cast<int>(blockIdx.x * kThreads + threadIdx.x);
  const int left = x - lane;
  const int top = static_cast<int>(blockIdx.y) * kRows;
  if (left >= sink.width) return;

  Coverage coverage = Coverage::partial;
  if (source.covers(left - kRadius, top - kRadius, kWarp + Side - 1, kRows + Side - 1)) {
    coverage = source.may_be_invalid ? coverage_of<Storage, kWarp + Side - 1, kRows + Side - 1>(
                                           source, left - kRadius, top - kRadius, lane)
                                     : Coverage::whole;
  }
  if (lane == 0) skipped(left / kWarp, top / kRows) = coverage == Coverage::partial ? 1 : 0;
  if (coverage == Coverage::partial) return;
  if (sink.mask != nullptr) {
    const uint8_t validity = coverage == Coverage::whole ? 255 : 0;
    for (int y = top; y < top + kRows; ++y) sink.mask[y * sink.pitch + x] = validity;
  }
  if (coverage == Coverage::none) {
    const auto invalid = static_cast<Storage>(sink.codec.invalid);
    for (int y = top; y < top + kRows; ++y) sink.row<Storage>(y)[x] = invalid;
    return;
  }

#pragma unroll 1
  for (int section = 0; section < Lanes::kSections; section += Lanes::kCount) {
    walk_column<Lanes, Side>(source, sink, x, top + section * kNetworkRows);
  }
}

template <class Lanes>
Matrix<uint8_t> launch_network(const Launcher& launcher, const KernelJob& job, Arena& arena) {
  const auto skipped =
      arena.matrix<uint8_t>(divide_up(job.sink().width, kWarp),
                            divide_up(job.sink().height, kNetworkRows * Lanes::kSections));
  const std::array kernels{network_kernel<Lanes, 3>, network_kernel<Lanes, 5>,
                           network_kernel<Lanes, 7>, network_kernel<Lanes, 9>,
                           network_kernel<Lanes, 11>};
  launcher.launch(kernels.at(job.pass->window.radius_x() - 1),
                  {blocks_for(job.sink().width, kThreads), static_cast<unsigned>(skipped.height)},
                  kThreads, 0, job.source, job.sink(), skipped);
  return skipped;
}

}  // namespace

Matrix<uint8_t> median_by_network(const Launcher& launcher, const KernelJob& job, Arena& arena) {
  const Codec& codec = job.source.codec;
  if (codec.floating) return launch_network<FloatLanes>(launcher, job, arena);
  if (codec.bytes == 4) return launch_network<IntegerLanes>(launcher, job, arena);
  if (codec.bytes == 2) return launch_network<NarrowLanes<uint16_t>>(launcher, job, arena);
  return launch_network<NarrowLanes<uint8_t>>(launcher, job, arena);
}

}  // namespace gpufilter::cuda
