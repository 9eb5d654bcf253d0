// Reads several of a source's cells at once. CellReader::at decides the type and the edge for each
// cell, which costs more than the load and keeps the loads from overlapping.
#pragma once

#include <cuda_fp16.h>

#include <array>
#include <cstdint>
#include <type_traits>

#include "core/raster/cell_reader.h"
#include "core/raster/matrix.h"

namespace gpufilter::cuda {

template <class Word, size_t N>
using Samples = std::array<Sample<Word>, N>;

/// The cells at `(x, y) + step(i)`. The steps aren't negative, and the last is the largest.
template <class Word, size_t N, class Step>
__device__ __forceinline__ Samples<Word, N> read_cells(const CellReader& source, int x, int y,
                                                       const Step& step) {
  Samples<Word, N> samples;
  const int2 last = step(N - 1);
  if (!source.covers(x, y, last.x + 1, last.y + 1)) {
#pragma unroll
    for (size_t i = 0; i < N; ++i) samples[i] = source.at<Word>(x + step(i).x, y + step(i).y);
    return samples;
  }

  const auto pitch = static_cast<int>(source.pitch);  // of a piece, in device memory
  const auto offset = [&](size_t i) { return step(i).y * pitch + step(i).x; };
  const auto load = [&](auto storage) {
    const auto* corner = source.row<decltype(storage)>(y) + x;
#pragma unroll
    for (size_t i = 0; i < N; ++i) samples[i] = {__ldg(corner + offset(i)), true};
  };
  if (source.codec.bytes == 2) {
    load(uint16_t{});
  } else if (source.codec.bytes == 1) {
    load(uint8_t{});
  } else if (sizeof(Word) == 4 || source.codec.bytes == 4) {
    load(uint32_t{});
  } else {
    load(Word{});
  }
  if (!source.may_be_invalid) return samples;
#pragma unroll
  for (size_t i = 0; i < N; ++i) samples[i].valid = source.codec.is_valid(samples[i].bits);
  if (source.mask == nullptr) return samples;
  const uint8_t* corner = source.mask + y * source.pitch + x;
#pragma unroll
  for (size_t i = 0; i < N; ++i) samples[i].valid &= __ldg(corner + offset(i)) != 0;
  return samples;
}

/// As CellReader::raw.
template <class Real, size_t N, class Step>
__device__ __forceinline__ std::array<Real, N> read_values(const CellReader& source, int x, int y,
                                                           const Step& step) {
  using Word = std::conditional_t<sizeof(Real) == 4, uint32_t, uint64_t>;
  const auto samples = read_cells<Word, N>(source, x, y, step);
  std::array<Real, N> values;
  const auto convert = [&] {
#pragma unroll
    for (size_t i = 0; i < N; ++i) {
      values[i] = samples[i].valid ? source.codec.raw<Real>(samples[i].bits) : kMissing<Real>;
    }
  };
  // The branches are alike, but in each the compiler knows the type, and drops the tests for it.
  // NOLINTBEGIN(bugprone-branch-clone)
  if (!source.codec.floating && source.codec.sign == 0) {
    convert();
  } else if (source.codec.floating && source.codec.bytes == sizeof(Real)) {
    convert();
  } else {
    convert();
  }
  // NOLINTEND(bugprone-branch-clone)
  return values;
}

inline __device__ __noinline__ float folded_value(const CellReader& source, int x, int y) {
  return source.raw<float>(x, y);
}

/// Every `step`th cell down from (x, y), of a type that floats hold. Beyond the bounds it loads the
/// nearest cell within them first, so that all the loads overlap and the code stays short.
template <int N>
__device__ __forceinline__ std::array<float, N> read_column(const CellReader& source, int x, int y,
                                                            int step) {
  const Codec& codec = source.codec;
  const auto pitch = static_cast<int>(source.pitch);  // of a piece, in device memory
  const bool covered = source.covers(x, y, 1, (N - 1) * step + 1);
  std::array<int, N> offsets;
#pragma unroll
  for (int i = 0; i < N; ++i) offsets[i] = y * pitch + x + i * (step * pitch);
  if (!covered) {
    const int column = min(max(x, source.left), source.right - 1);
#pragma unroll
    for (int i = 0; i < N; ++i) {
      offsets[i] = min(max(y + i * step, source.top), source.bottom - 1) * pitch + column;
    }
  }

  std::array<float, N> values;
  const auto load = [&](auto storage, const auto& convert) {
    const Indexed cells(source.row<decltype(storage)>(0));
    std::array<uint32_t, N> bits;
#pragma unroll
    for (int i = 0; i < N; ++i) bits[i] = __ldg(&cells[offsets[i]]);
#pragma unroll
    for (int i = 0; i < N; ++i) values[i] = convert(bits[i]);
    if (codec.nodata_mask == 0) return;
#pragma unroll
    for (int i = 0; i < N; ++i) values[i] = codec.is_nodata(bits[i]) ? kMissing<float> : values[i];
  };
  const auto integer = [sign = static_cast<uint32_t>(codec.sign)](uint32_t bits) {
    return static_cast<float>(static_cast<int>((bits ^ sign) - sign));
  };
  if (codec.bytes == 4) {
    load(uint32_t{}, [](uint32_t bits) { return __uint_as_float(bits); });
  } else if (codec.floating) {
    load(uint16_t{}, [](uint32_t bits) { return __half2float(__ushort_as_half(bits)); });
  } else if (codec.bytes == 2) {
    load(uint16_t{}, integer);
  } else {
    load(uint8_t{}, integer);
  }
  if (source.mask != nullptr) {
#pragma unroll
    for (int i = 0; i < N; ++i)
      values[i] = __ldg(&source.mask[offsets[i]]) == 0 ? kMissing<float> : values[i];
  }

  if (covered || source.edge == EdgePolicy::nearest) return values;
  const bool reflects = source.folds();
#pragma unroll
  for (int i = 0; i < N; ++i) {
    if (source.covers(x, y + i * step, 1, 1)) continue;
    values[i] = reflects ? folded_value(source, x, y + i * step) : kMissing<float>;
  }
  return values;
}

}  // namespace gpufilter::cuda
