// What the vector kernels over Taps share. Highway includes this once for each target.
#if defined(GPUFILTER_CPU_CONVOLVE_TAPS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef GPUFILTER_CPU_CONVOLVE_TAPS_INL_H
#undef GPUFILTER_CPU_CONVOLVE_TAPS_INL_H
#else
#define GPUFILTER_CPU_CONVOLVE_TAPS_INL_H
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <vector>

#include "cpu/convolve/taps.h"
#include "cpu/worker.h"

HWY_BEFORE_NAMESPACE();
namespace gpufilter::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class Real>
using Vector = hn::Vec<hn::ScalableTag<Real>>;

/// Each step is taken for this many vectors of windows, or the processor would wait on the last.
inline constexpr int kVectors = 4;
static_assert(kVectors * HWY_MAX_BYTES <= kOverhang);

template <class Real>
using Block = std::array<Vector<Real>, kVectors>;

template <class Real>
HWY_INLINE Block<Real> zeros() {
  Block<Real> block;
  for (auto& vector : block) vector = hn::Zero(hn::ScalableTag<Real>());
  return block;
}

template <class Real>
HWY_INLINE Block<Real> load_block(const Real* cells) {
  constexpr hn::ScalableTag<Real> kTag;
  Block<Real> block;
  for (int i = 0; i < kVectors; ++i) block[i] = hn::LoadU(kTag, cells + i * hn::MaxLanes(kTag));
  return block;
}

template <class Real>
HWY_INLINE void store_block(const Block<Real>& block, Real* out) {
  constexpr hn::ScalableTag<Real> kTag;
  for (int i = 0; i < kVectors; ++i) hn::StoreU(block[i], kTag, out + i * hn::MaxLanes(kTag));
}

/// Sums whose error doesn't grow with their length. Terms go into `parts`, a few between `carry`s.
template <class Real>
struct LongSums {
  Block<Real> parts;
  Block<Real> totals;

  /// An implicit constructor would be built for no particular target.
  HWY_INLINE LongSums() : parts(zeros<Real>()), totals(zeros<Real>()) {}

  /// Leaves in `parts` what `totals` can't take (Kahan).
  HWY_INLINE void carry() {
    for (int i = 0; i < kVectors; ++i) {
      const Vector<Real> before = totals[i];
      totals[i] = hn::Add(before, parts[i]);
      parts[i] = hn::Sub(parts[i], hn::Sub(totals[i], before));
    }
  }
  [[nodiscard]] HWY_INLINE Vector<Real> value(int i) const { return hn::Add(totals[i], parts[i]); }
};

/// Calls `add(tap)` for each, and `carry()` after each `Count` of them but the last.
template <size_t Count, class Item, class Add, class Carry>
HWY_INLINE void for_taps(const std::vector<Item>& taps, const Add& add, const Carry& carry) {
  const Item* const end = taps.data() + taps.size();
  for (const Item* tap = taps.data();; carry()) {
    const Item* const last = tap + std::min<size_t>(Count, end - tap);
    for (; tap != last; ++tap) add(*tap);
    if (tap == end) return;
  }
}

/// The origins of a vector of windows. NaN for one that has no result.
template <class Real>
HWY_INLINE Vector<Real> origins_of(const Taps<Real>& taps, WindowRows<Real> windows, int x) {
  constexpr hn::ScalableTag<Real> kTag;
  Vector<Real> origins = hn::LoadU(kTag, windows.at(taps.cells.front(), x));
  if (!taps.seeks_origin) return origins;
  for (const Tap<Real>& tap : taps.cells) {
    const auto lacking = hn::IsNaN(origins);
    if (hn::AllFalse(kTag, lacking)) break;
    origins = hn::IfThenElse(lacking, hn::LoadU(kTag, windows.at(tap, x)), origins);
  }
  return origins;
}

}  // namespace gpufilter::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
