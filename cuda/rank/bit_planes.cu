// Any percentile of a small window of any shape, by radix selection on bit planes.
//
// A block slices its cells' keys into planes of one bit a cell. A thread holds a window's remaining
// candidates as a bit mask. From the highest plane down, it counts the candidates whose bit is 0,
// and keeps those or the others: one population count serves up to 32 cells. The window's shape and
// its missing cells are only the mask's first value.
#include <bit>
#include <stdexcept>

#include "cuda/cells/read_cells.cuh"
#include "cuda/rank/bit_planes.cuh"

namespace gpufilter::cuda {
namespace {

constexpr int kColumns = 2 * kWarp;
constexpr int kRows = 32;
constexpr int kWarps = 8;

/// How a window of up to `Side` rows lies in words. Its left columns take `RowsPerWord` rows to a
/// word. If that leaves any, they are its rim: up to eight columns, so a byte for each of four
/// rows. A narrower rim folds several such fours into one word. A thread does `Results` windows,
/// one below the other, which share the words that it loads.
template <int Side, int RowsPerWord, int Results>
struct Packing {
  static constexpr int kHeight = Side;
  static constexpr int kRowsPerWord = RowsPerWord;
  static constexpr int kResults = Results;
  static constexpr int kMainWidth = 32 / RowsPerWord;
  static constexpr int kMainWords = divide_up(Side + RowsPerWord - 1, RowsPerWord);
  static constexpr int kRimWidth = Side > kMainWidth ? std::bit_ceil<unsigned>(Side - kMainWidth)
                                                     : 0;
  static constexpr int kRimFours = kRimWidth > 0 ? divide_up(Side + Results - 1, 4) : 0;
  static constexpr int kFolds = 8 / std::max(kRimWidth, 1);
  static constexpr int kRimWords = divide_up(kRimFours, kFolds);
  static constexpr int kWidth = kMainWidth + kRimWidth;
  static constexpr int kWords = kMainWords + kRimWords;
  static constexpr int kMainLoaded = kMainWords + (Results - 1) / RowsPerWord;
  static constexpr int kLoaded = kMainLoaded + kRimWords;

  static constexpr int kStagedRows =
      round_up(kRows - Results + std::max(kMainLoaded * RowsPerWord, kRimFours * 4), 2);
  /// Words in a row of a plane, with the halo.
  static constexpr int kSegments = divide_up(kColumns + kWidth - 1, kWarp);
  /// Words from one plane to the next; odd, so that a warp writes 32 planes to 32 banks. The spare
  /// word also serves the last row's rim, which may load one word too many and mask it away.
  static constexpr int kStride = (kStagedRows * kSegments) | 1;
  /// Blocks that a multiprocessor must have the registers for.
  static constexpr int kBlocks = Results * kWords + kLoaded <= 100 ? 2 : 1;

  /// A window's cells. Those of windows `kPeriod` apart lie alike in their words.
  static constexpr int kPeriod = kRimWords > 0 ? Results : RowsPerWord;
  using Footprint = std::array<std::array<uint32_t, kWords>, kPeriod>;

  /// Which of the loaded words is a window's word `i`.
  static constexpr int loaded(int result, int i) {
    return i + (i < kMainWords ? result / RowsPerWord : kMainLoaded - kMainWords);
  }

  static void mark(Footprint& footprint, int column, int row) {
    for (int result = 0; result < kPeriod; ++result) {
      if (column < kMainWidth) {
        const int y = row + result % RowsPerWord;
        footprint[result][y / RowsPerWord] |= 1U << (y % RowsPerWord * kMainWidth + column);
      } else {
        const int y = row + result;
        footprint[result][kMainWords + y / 4 / kFolds] |=
            1U << (y % 4 * 8 + y / 4 % kFolds * kRimWidth + column - kMainWidth);
      }
    }
  }
};

template <class P>
struct Arguments {
  CellReader source;
  Sink sink;
  typename P::Footprint footprint;
  int radius_x;
  int radius_y;
  Percentile percentile;
};

/// Transposes the 32 by 32 bits that a warp holds: lane b gets every lane's bit b.
__device__ __forceinline__ uint32_t transpose_bits(uint32_t word, int lane) {
  uint32_t low = 0x0000ffff;
#pragma unroll
  for (int span = 16; span > 0; span /= 2, low ^= low << span) {
    const bool upper = (lane & span) != 0;
    const uint32_t other = __shfl_xor_sync(kAllLanes, word, span);
    const uint32_t moved = __funnelshift_l(other, other, upper ? kWarp - span : span);
    const uint32_t kept = upper ? ~low : low;
    word = (word & kept) | (moved & ~kept);
  }
  return word;
}

/// Which bits are 1 in some valid key of the block, and which are 0 in some.
struct Seen {
  unsigned long long ones;
  unsigned long long zeros;
};

/// Fills `planes[bit * kStride + row * kSegments + segment]`. The last plane is validity. Keys of
/// up to 16 bits are transposed two rows at a time.
template <class P, class Word, int RowsAtOnce>
__device__ void slice(const CellReader& source, int left, int top, uint32_t* planes, Seen& seen) {
  constexpr int kSegments = P::kSegments;
  constexpr int kHalves = sizeof(Word) / 4;
  constexpr int kField = kWarp / RowsAtOnce;
  const int bits = 8 * source.codec.bytes;
  const int lane = static_cast<int>(threadIdx.x);
  const int own_bit = lane % kField;
  const int own_row = lane / kField;
  std::array<uint32_t, kHalves> ones{};
  std::array<uint32_t, kHalves> zeros{};
#pragma unroll 1
  for (int row = static_cast<int>(threadIdx.y) * RowsAtOnce; row < P::kStagedRows;
       row += kWarps * RowsAtOnce) {
    const auto samples = read_cells<Word, kSegments * RowsAtOnce>(
        source, left + lane, top + row,
        [](int i) { return int2{i % kSegments * kWarp, i / kSegments}; });
#pragma unroll
    for (int i = 0; i < kSegments; ++i) {
      Word keys = source.codec.key(samples[i].bits);
      uint32_t valid = __ballot_sync(kAllLanes, samples[i].valid);
      if constexpr (RowsAtOnce == 2) {
        keys = __byte_perm(keys, source.codec.key(samples[kSegments + i].bits), 0x5410);
        const uint32_t lower = __ballot_sync(kAllLanes, samples[kSegments + i].valid);
        if (own_row == 1) valid = lower;
      }
      uint32_t* words = planes + (row + own_row) * kSegments + i;
      if (own_bit == 0) words[bits * P::kStride] = valid;
#pragma unroll
      for (int half = 0; half < kHalves; ++half) {
        const uint32_t word = transpose_bits(static_cast<uint32_t>(keys >> (32 * half)), lane);
        if (own_bit < bits) words[(32 * half + own_bit) * P::kStride] = word;
        ones[half] |= word & valid;
        zeros[half] |= ~word & valid;
      }
    }
  }
  const auto by_bit = [](bool found) -> uint64_t {
    const uint32_t lanes = __ballot_sync(kAllLanes, found);
    return RowsAtOnce == 2 ? (lanes | lanes >> 16U) & 0xffffU : lanes;
  };
#pragma unroll
  for (int half = 0; half < kHalves; ++half) {
    const uint64_t any_one = by_bit(ones[half] != 0);
    const uint64_t any_zero = by_bit(zeros[half] != 0);
    if (lane == 0) {
      atomicOr(&seen.ones, any_one << (32 * half));
      atomicOr(&seen.zeros, any_zero << (32 * half));
    }
  }
}

/// One plane's rows under the thread's windows, shifted so that bit 0 is their left column.
template <class P>
__device__ __forceinline__ std::array<uint32_t, P::kLoaded> load_words(const uint32_t* plane) {
  const auto row = [&](int y, int segment = 0) {
    const uint32_t* first = plane + y * P::kSegments + segment;
    return __funnelshift_r(first[0], first[1], threadIdx.x);
  };
  const auto rims = [&](int y) {
    return P::kRowsPerWord == 1 ? __byte_perm(row(y, 1), row(y + 1, 1), 0x40)
                                : __byte_perm(row(y), row(y + 1), 0x62);
  };
  std::array<uint32_t, P::kLoaded> words;
#pragma unroll
  for (int i = 0; i < P::kMainLoaded; ++i) {
    words[i] = P::kRowsPerWord == 1 ? row(i) : __byte_perm(row(2 * i), row(2 * i + 1), 0x5410);
  }
#pragma unroll
  for (int i = 0; i < P::kRimFours; ++i) {
    const uint32_t four = __byte_perm(rims(4 * i), rims(4 * i + 2), 0x5410);
    const int shift = i % P::kFolds * P::kRimWidth;
    const uint32_t earlier = ((1U << shift) - 1) * 0x01010101U;
    uint32_t& word = words[P::kMainLoaded + i / P::kFolds];
    word = shift == 0 ? four : (word & earlier) | (four << shift & ~earlier);
  }
  return words;
}

struct Selected {
  uint64_t keys[2];
  int n;
};

/// Finds each window's key at the percentile's rank, or with `round` 1 at the rank above where the
/// percentile lies between two. Returns whether any does.
template <class P>
__device__ __forceinline__ bool select(const Arguments<P>& a, const uint32_t* planes, int bits,
                                       const Seen& seen, int round, Selected* selected) {
  std::array<std::array<uint32_t, P::kWords>, P::kResults> candidates;
  std::array<int, P::kResults> ranks;
  std::array<uint64_t, P::kResults> keys;
  bool between = false;

  const auto valid = load_words<P>(planes + bits * P::kStride);
#pragma unroll
  for (int r = 0; r < P::kResults; ++r) {
    int n = 0;
#pragma unroll
    for (int i = 0; i < P::kWords; ++i) {
      candidates[r][i] = valid[P::loaded(r, i)] & a.footprint[r % P::kPeriod][i];
      n += __popc(candidates[r][i]);
    }
    const Ranks wanted = a.percentile.ranks(max(n, 1));
    between = between || wanted.high != wanted.low;
    ranks[r] = round == 0 ? wanted.low : wanted.high;
    keys[r] = seen.ones & ~seen.zeros;
    selected[r].n = n;
  }

  // Planes on which the whole block agrees decide nothing. In smooth data those are many.
  for (uint64_t open = seen.ones & seen.zeros; open != 0;) {
    const int plane = 63 - __clzll(static_cast<long long>(open));
    const uint64_t bit = uint64_t{1} << plane;
    open ^= bit;
    const auto words = load_words<P>(planes + plane * P::kStride);
#pragma unroll
    for (int r = 0; r < P::kResults; ++r) {
      int zeros = 0;
#pragma unroll
      for (int i = 0; i < P::kWords; ++i) {
        zeros += __popc(candidates[r][i] & ~words[P::loaded(r, i)]);
      }
      const int above = ranks[r] - zeros;
      const auto take_zeros = static_cast<uint32_t>(above >> 31);
      if (above >= 0) {
        ranks[r] = above;
        keys[r] |= bit;
      }
#pragma unroll
      for (int i = 0; i < P::kWords; ++i) {
        candidates[r][i] &= words[P::loaded(r, i)] ^ take_zeros;
      }
    }
  }
#pragma unroll
  for (int r = 0; r < P::kResults; ++r) selected[r].keys[round] = selected[r].keys[1] = keys[r];
  return between;
}

template <class P>
__global__ void __launch_bounds__(kWarp* kWarps, P::kBlocks)
    bit_plane_kernel(GPUFILTER_IN_PLACE Arguments<P> a, int across) {
  extern __shared__ uint32_t planes[];
  __shared__ Seen seen;
  const int left = static_cast<int>(blockIdx.x) % across * kColumns;
  const int top = static_cast<int>(blockIdx.x) / across * kRows;
  const int bits = 8 * a.source.codec.bytes;
  if (threadIdx.x == 0 && threadIdx.y == 0) seen = {};
  __syncthreads();
  const int x0 = left - a.radius_x;
  const int y0 = top - a.radius_y;
  if (bits <= 16) {
    slice<P, uint32_t, 2>(a.source, x0, y0, planes, seen);
  } else if (bits == 32) {
    slice<P, uint32_t, 1>(a.source, x0, y0, planes, seen);
  } else {
    slice<P, uint64_t, 1>(a.source, x0, y0, planes, seen);
  }
  __syncthreads();

  constexpr int kAcross = kColumns / kWarp;
  const int segment = static_cast<int>(threadIdx.y) % kAcross;
  const int x = left + segment * kWarp + static_cast<int>(threadIdx.x);
#pragma unroll 1
  for (int row = static_cast<int>(threadIdx.y) / kAcross * P::kResults; row < kRows;
       row += kWarps / kAcross * P::kResults) {
    const uint32_t* corner = planes + row * P::kSegments + segment;
    Selected selected[P::kResults];
#pragma unroll 1
    for (int round = 0; round < 2; ++round) {
      if (!__any_sync(kAllLanes, select(a, corner, bits, seen, round, selected))) break;
    }
#pragma unroll 1
    for (int r = 0; r < P::kResults; ++r) {
      const int y = top + row + r;
      if (x >= a.sink.width || y >= a.sink.height || a.sink.policy_decides(x, y)) continue;
      const Selected& found = selected[r];
      if (found.n == 0) {
        a.sink.store_invalid(x, y);
      } else {
        a.percentile.store(a.sink, x, y, found.n, found.keys[0], found.keys[1]);
      }
    }
  }
}

template <class P>
void launch_packed(const Launcher& launcher, const KernelJob& job, const Percentile& percentile) {
  const Window& window = job.pass->window;
  typename P::Footprint footprint{};
  for (const Run& run : job.pass->runs) {
    for (int dy = run.dy; dy < run.dy + run.length; ++dy) {
      P::mark(footprint, run.dx + window.radius_x(), dy + window.radius_y());
    }
  }
  const size_t shared = sizeof(uint32_t) * P::kStride * (8 * job.source.codec.bytes + 1);
  const int across = divide_up(job.sink().width, kColumns);
  const int patches = across * divide_up(job.sink().height, kRows);
  launcher.launch(bit_plane_kernel<P>, patches, {kWarp, kWarps}, shared,
                  Arguments<P>{job.source, job.sink(), footprint, window.radius_x(),
                               window.radius_y(), percentile},
                  across);
}

/// Uses the first packing that has room for the window.
template <class P, class... Larger>
void launch_fitting(const Launcher& launcher, const KernelJob& job, const Percentile& percentile) {
  const Window& window = job.pass->window;
  const bool fits = window.width <= P::kWidth && window.height <= P::kHeight;
  if (fits) return launch_packed<P>(launcher, job, percentile);
  if constexpr (sizeof...(Larger) > 0) {
    launch_fitting<Larger...>(launcher, job, percentile);
  } else {
    throw std::logic_error("the window is too large for bit planes");
  }
}

}  // namespace

void rank_by_bit_planes(const Launcher& launcher, const KernelJob& job,
                        const Percentile& percentile) {
  launch_fitting<Packing<3, 2, 8>, Packing<5, 2, 8>, Packing<7, 2, 8>, Packing<9, 2, 8>,
                 Packing<11, 2, 8>, Packing<13, 2, 8>, Packing<15, 2, 8>, Packing<17, 2, 4>,
                 Packing<19, 2, 4>, Packing<23, 2, 2>, Packing<27, 1, 2>, Packing<31, 1, 2>,
                 Packing<33, 1, 2>, Packing<35, 1, 2>, Packing<39, 1, 2>>(launcher, job,
                                                                          percentile);
}

}  // namespace gpufilter::cuda
