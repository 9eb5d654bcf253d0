#include "cpu/reduce/fold.h"

#include <algorithm>
#include <array>
#include <cstdint>

#include "core/kernels/blur.h"
#include "core/raster/geometry.h"
#include "cpu/worker.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/reduce/fold.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gpufilter::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Independent sums enough to keep two multiply-add units of latency 4 busy.
constexpr int kWeighedVectors = 8;
constexpr int kFoldedVectors = 4;
static_assert(kWeighedVectors * HWY_MAX_BYTES <= kOverhang);

template <class T>
void fold_rows(std::span<const T* const> rows, int count, T* out) {
  constexpr hn::ScalableTag<T> kTag;
  constexpr int kLanes = hn::MaxLanes(kTag);
  for (int x = 0; x < count; x += kFoldedVectors * kLanes) {
    std::array<hn::Vec<decltype(kTag)>, kFoldedVectors> folded;
    for (int i = 0; i < kFoldedVectors; ++i) folded[i] = hn::LoadU(kTag, rows[0] + x + i * kLanes);
    for (const T* row : rows.subspan(1)) {
      for (int i = 0; i < kFoldedVectors; ++i) {
        const auto cells = hn::LoadU(kTag, row + x + i * kLanes);
        folded[i] = std::is_unsigned_v<T> ? hn::Max(folded[i], cells) : hn::Add(folded[i], cells);
      }
    }
    for (int i = 0; i < kFoldedVectors; ++i) hn::StoreU(folded[i], kTag, out + x + i * kLanes);
  }
}

/// The compiler vectorises the shared arithmetic, given a plain array for each part of the totals.
template <>
void fold_rows(std::span<const Pivoted::State* const> rows, int count, Pivoted::State* out) {
  constexpr int kBatch = 128;
  for (int x = 0; x < count; x += kBatch) {
    constexpr int kStep = kOverhang / sizeof(Pivoted::State);
    const int size = round_up(std::min(kBatch, count - x), kStep);
    std::array<std::array<double, kBatch>, 4> parts;
    const auto total = [&](int i) {
      return Pivoted::State{parts[0][i], parts[1][i], parts[2][i], parts[3][i]};
    };
    const auto keep = [&](int i, const Pivoted::State& state) {
      parts[0][i] = state.pivot;
      parts[1][i] = state.n;
      parts[2][i] = state.sum;
      parts[3][i] = state.squares;
    };
    for (int i = 0; i < size; ++i) keep(i, rows[0][x + i]);
    for (const Pivoted::State* row : rows.subspan(1)) {
      for (int i = 0; i < size; ++i) {
        const Pivoted::State next = row[x + i];
        keep(i, Pivoted::combine(total(i), next));
      }
    }
    for (int i = 0; i < size; ++i) out[x + i] = total(i);
  }
}

template <class Real>
int weighed_at_once() {
  return kWeighedVectors * hn::MaxLanes(hn::ScalableTag<Real>());
}

template <class Real>
void weigh_rows(std::span<const Real* const> rows, const Real* weights, int skip, int count,
                Real* out) {
  constexpr hn::ScalableTag<Real> kTag;
  constexpr int kLanes = hn::MaxLanes(kTag);
  for (int x = 0; x < count; x += kWeighedVectors * kLanes) {
    for (size_t first = 0; first < rows.size(); first += kTapsPerSubtotal) {
      std::array<hn::Vec<decltype(kTag)>, kWeighedVectors> sums;
      for (auto& sum : sums) sum = hn::Zero(kTag);
      const size_t last = std::min(first + kTapsPerSubtotal, rows.size());
      for (size_t tap = first; tap < last; ++tap) {
        const auto weight = hn::Set(kTag, weights[tap]);
        const Real* cells = rows[tap] + skip + x;
        for (int i = 0; i < kWeighedVectors; ++i) {
          sums[i] = hn::MulAdd(weight, hn::LoadU(kTag, cells + i * kLanes), sums[i]);
        }
      }
      for (int i = 0; i < kWeighedVectors; ++i) {
        Real* to = out + x + i * kLanes;
        hn::StoreU(first == 0 ? sums[i] : hn::Add(hn::LoadU(kTag, to), sums[i]), kTag, to);
      }
    }
  }
}

}  // namespace
}  // namespace gpufilter::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "cpu/dispatch.h"

namespace gpufilter::cpu {

template <class T>
void fold_rows(std::span<const T* const> rows, int count, T* out) {
  GPUFILTER_BEST(fold_rows<T>)(rows, count, out);
}

template <class Real>
void weigh_rows(std::span<const Real* const> rows, const Real* weights, int skip, int count,
                Real* out) {
  GPUFILTER_BEST(weigh_rows<Real>)(rows, weights, skip, count, out);
}

template <class Real>
int weighed_at_once() {
  return GPUFILTER_BEST(weighed_at_once<Real>)();
}

template void fold_rows(std::span<const uint8_t* const>, int, uint8_t*);
template void fold_rows(std::span<const uint16_t* const>, int, uint16_t*);
template void fold_rows(std::span<const uint32_t* const>, int, uint32_t*);
template void fold_rows(std::span<const uint64_t* const>, int, uint64_t*);
template void fold_rows(std::span<const int32_t* const>, int, int32_t*);
template void fold_rows(std::span<const double* const>, int, double*);
template void fold_rows(std::span<const Pivoted::State* const>, int, Pivoted::State*);
template void weigh_rows(std::span<const float* const>, const float*, int, int, float*);
template void weigh_rows(std::span<const double* const>, const double*, int, int, double*);
template int weighed_at_once<float>();
template int weighed_at_once<double>();

}  // namespace gpufilter::cpu
#endif
