// The sorting networks, for windows that miss cells.
//
// A thread reads its column of windows row by row, and puts the highest and the lowest key by turns
// in the place of missing cells. Each window is one stretch of that reading, so it gets as many of
// the one as of the other, or one more. In the first case the median stays in the middle. In the
// second it lies halfway from there to the next rank, away from the extra key.
#include <algorithm>
#include <type_traits>

#include "core/kernels/median_network.h"
#include "cuda/rank/network.cuh"
#include "cuda/rank/percentile.cuh"

namespace gpufilter::cuda {
namespace {

constexpr int kWarps = 2;

/// `yes` where `mask` has ones, and `no` elsewhere.
__device__ uint32_t blend(uint32_t mask, uint32_t yes, uint32_t no) {
  return (yes & mask) | (no & ~mask);
}

__device__ __noinline__ void store_rare(const Sink& sink, int x, int y, uint32_t low,
                                        uint32_t high) {
  sink.store_between(x, y, low, high, 50);
}

/// The sections of a patch that a warp is doing, in shared memory. A word has a field for each of
/// `Lanes`' keys, and the second field is for the cell kNetworkRows below the first.
template <class Lanes, int Side>
class Patch {
 public:
  /// For the results from (left, top).
  __device__ void load(const CellReader& source, int left, int top) {
    left -= kRadius;
    top -= kRadius;
    if (source.covers(left, top, kWidth, kHeight + (Lanes::kCount - 1) * kNetworkRows)) {
      return with_storage(source.codec,
                          [&](auto storage) { load_inside<decltype(storage)>(source, left, top); });
    }
    // Every cell is read, so that the loads overlap.
    load_each<2>(source.codec, [&](int x, int y) {
      x += left;
      y += top;
      const bool exists = source.folds() || source.covers(x, y, 1, 1);
      if (source.folds()) {
        x = source.fold(x, source.left, source.right);
        y = source.fold(y, source.top, source.bottom);
      }
      auto sample = source.inside<uint32_t>(min(max(x, source.left), source.right - 1),
                                            min(max(y, source.top), source.bottom - 1));
      sample.valid &= exists;
      return sample;
    });
  }

  /// Puts each window's middle keys in the place of its first cell.
  __device__ void find_middles(bool needs_centre) {
    using Column = typename Networks<Lanes>::template Column<Side>;
    const int lane = static_cast<int>(threadIdx.x);
    uint32_t padding = 0;  // the last that was used
    uint32_t history = 0;  // a bit of `padding` after each row, the latest lowest
    uint32_t empty_rows = 0;
    const auto read = [&](int y) {
      typename Column::Row row;
      uint32_t empty = ~0U;
#pragma unroll
      for (int i = 0; i < Side; ++i) {
        const Cell cell = cells_[y * kWidth + lane + i].cell;
        padding ^= cell.missing;
        row[i] = blend(cell.missing, padding, cell.keys);
        empty &= cell.missing;
      }
      history = blend(kOnes, padding, history << 1U);
      empty_rows = (empty_rows + kOnes) & empty;
      return row;
    };
    // What the window at `y` makes of the three middle ranks, once its last row has been read.
    const auto choice = [&](int y) {
      const uint32_t odd = padding ^ spread(history >> Side);
      const uint32_t lost = needs_centre
                                ? cells_[(y + kRadius) * kWidth + lane + kRadius].cell.missing
                                : spread((empty_rows + (64 - Side) * kOnes) >> 6U);
      return [lower = odd & padding, higher = odd & ~padding, lost](const auto& three) {
        return Middles{blend(lower, three[0], three[1]) | lost,
                       blend(higher, three[2], three[1]) & ~lost};
      };
    };

    Column column(read);
#pragma unroll(Side < 7 ? Side / 2 * 2 : 1)
    for (int y = 0; y < kNetworkRows; y += 2) {
      const auto upper_row = read(y + Side - 1);
      const auto upper = choice(y);
      const auto lower_row = read(y + Side);
      const auto lower = choice(y + 1);
      const auto threes = column.step_with_neighbours(upper_row, lower_row);
      __syncwarp();
      cells_[y * kWidth + lane].middles = upper(threes[0]);
      cells_[(y + 1) * kWidth + lane].middles = lower(threes[1]);
    }
  }

  __device__ void store(const Sink& sink, int left, int top) const {
    const int x = left + static_cast<int>(threadIdx.x);
    if (x >= sink.width) return;
    with_storage(sink.codec, [&](auto storage) { store_as<decltype(storage)>(sink, x, top); });
  }

 private:
  static constexpr bool kNarrow = std::is_same_v<Lanes, NarrowKeys>;
  static constexpr int kRadius = Side / 2;
  static constexpr int kWidth = kWarp + Side - 1;
  static constexpr int kHeight = kNetworkRows + Side - 1;
  static constexpr int kBits = 32 / Lanes::kCount;
  static constexpr uint32_t kField = ~0U >> (32 - kBits);
  static constexpr uint32_t kOnes = ~0U / kField;  ///< 1 in each field

  struct Cell {
    uint32_t keys;
    uint32_t missing;  ///< all ones, or none
  };
  /// Where there is no result, `low` is the greater.
  struct Middles {
    uint32_t low;
    uint32_t high;
  };
  union alignas(8) Entry {
    Cell cell;
    Middles middles;
  };

  /// Fills each field with its lowest bit.
  static __device__ uint32_t spread(uint32_t word) { return (word & kOnes) * kField; }

  /// Tells the compiler that narrow keys are never floats.
  static __device__ Codec narrowed(Codec codec) {
    if (kNarrow) codec.floating = false;
    return codec;
  }

  template <class Function>
  static __device__ void with_storage(const Codec& codec, const Function& function) {
    if constexpr (!kNarrow) {
      function(uint32_t{});
    } else if (codec.bytes == 2) {
      function(uint16_t{});
    } else {
      function(uint8_t{});
    }
  }

  template <int AtOnce, class Read>
  __device__ void load_each(const Codec& codec, const Read& read) {
    const Codec known = narrowed(codec);
#pragma unroll AtOnce
    for (int first = 0; first < kWidth * kHeight; first += kWarp) {
      // Spare lanes read the last cell, and put it after the patch.
      const unsigned index = min(first + threadIdx.x, kWidth * kHeight - 1U);
      const auto x = static_cast<int>(index % kWidth);
      const auto y = static_cast<int>(index / kWidth);
      Cell cell{};
#pragma unroll
      for (int i = 0; i < Lanes::kCount; ++i) {
        const Sample<uint32_t> sample = read(x, y + i * kNetworkRows);
        cell.keys |= known.key(sample.bits) << (i * kBits);
        if (!sample.valid) cell.missing |= kField << (i * kBits);
      }
      cells_[first + threadIdx.x].cell = cell;
    }
  }

  template <class Storage>
  __device__ void load_inside(const CellReader& source, int left, int top) {
    const auto pitch = static_cast<int>(source.pitch);
    const Storage* corner = source.row<Storage>(top) + left;
    const auto read = [&](int x, int y) {
      const uint32_t bits = __ldg(corner + (y * pitch + x));
      return Sample<uint32_t>{
          bits, kNarrow ? !source.codec.is_nodata(bits) : source.codec.is_valid(bits)};
    };
    if (source.mask == nullptr) return load_each<10>(source.codec, read);
    const uint8_t* flags = source.mask + top * source.pitch + left;
    load_each<5>(source.codec, [&](int x, int y) {
      auto sample = read(x, y);
      sample.valid &= __ldg(flags + (y * pitch + x)) != 0;
      return sample;
    });
  }

  template <class Storage>
  __device__ void store_as(const Sink& sink, int x, int top) const {
    const Codec codec = narrowed(sink.codec);
    const auto pitch = static_cast<int>(sink.pitch);
    const int rows = sink.height - top;
    Storage* cells = sink.row<Storage>(top) + x;
    const bool plain = sink.mask == nullptr && sink.validity.data == nullptr;
#pragma unroll 2
    for (int first = 0; first < kNetworkRows; ++first) {
      const Middles middles = cells_[first * kWidth + threadIdx.x].middles;
#pragma unroll
      for (int i = 0; i < Lanes::kCount; ++i) {
        const int row = first + i * kNetworkRows;
        if (row >= rows) break;
        const int y = top + row;
        const uint32_t low = middles.low >> (i * kBits) & kField;
        const uint32_t high = middles.high >> (i * kBits) & kField;
        bool lost = low > high;
        if (!plain) {
          lost = lost || (sink.validity.data != nullptr && sink.validity(x, y) == kPropagates);
          if (sink.mask != nullptr) sink.mask[y * sink.pitch + x] = lost ? 0 : 255;
        }
        const auto mean = halfway(codec, low, high);
        cells[row * pitch] = static_cast<Storage>(lost ? codec.invalid : mean.bits);
        if (!lost && !mean.valid) store_rare(sink, x, y, low, high);
      }
    }
  }

  Entry cells_[round_up(kWidth * kHeight, kWarp)];
};

/// A warp takes up to 32 patches, a grid apart. Where few were skipped, a warp for each would spend
/// most of the time finding that out.
template <class Lanes, int Side>
__global__ void __launch_bounds__(kWarp* kWarps)
    padded_kernel(GPUFILTER_IN_PLACE CellReader source, GPUFILTER_IN_PLACE Sink sink,
                  Matrix<uint8_t> skipped, int warps) {
  __shared__ Patch<Lanes, Side> patches[kWarps];
  Patch<Lanes, Side>& patch = patches[threadIdx.y];
  const int warp = static_cast<int>(blockIdx.x * kWarps + threadIdx.y);
  const int own = static_cast<int>(threadIdx.x) * warps + warp;
  const int column = own % skipped.width;
  const int row = own / skipped.width;
  const bool due = warp < warps && row < skipped.height && skipped(column, row) != 0;
  for (unsigned turns = __ballot_sync(kAllLanes, due); turns != 0; turns &= turns - 1) {
    const int turn = __ffs(static_cast<int>(turns)) - 1;
    const int left = __shfl_sync(kAllLanes, column, turn) * kWarp;
    const int first = __shfl_sync(kAllLanes, row, turn) * Lanes::kSections;
#pragma unroll 1
    for (int section = 0; section < Lanes::kSections; section += Lanes::kCount) {
      const int top = (first + section) * kNetworkRows;
      patch.load(source, left, top);
      __syncwarp();
      patch.find_middles(sink.needs_valid_centre());
      patch.store(sink, left, top);
      __syncwarp();
    }
  }
}

template <class Lanes>
void launch_padded(const Launcher& launcher, const KernelJob& job, Matrix<uint8_t> skipped) {
  const std::array kernels{padded_kernel<Lanes, 3>, padded_kernel<Lanes, 5>,
                           padded_kernel<Lanes, 7>, padded_kernel<Lanes, 9>,
                           padded_kernel<Lanes, 11>};
  // An odd number shares out the patches down an edge. This many fill any GPU several times.
  const int patches = skipped.width * skipped.height;
  const int warps = std::max(patches / kWarp + 1, std::min(patches, 12000)) | 1;
  launcher.launch(kernels.at(job.pass->window.radius_x() - 1), blocks_for(warps, kWarps),
                  {kWarp, kWarps}, 0, job.source, job.sink(), skipped, warps);
}

}  // namespace

void median_by_padded_network(const Launcher& launcher, const KernelJob& job,
                              Matrix<uint8_t> skipped) {
  if (job.source.codec.bytes == 4) return launch_padded<WideKeys>(launcher, job, skipped);
  launch_padded<NarrowKeys>(launcher, job, skipped);
}

}  // namespace gpufilter::cuda
