#include "cpu/convolve/weighted.h"

#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/convolve/weighted.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// After highway.h, which picks the target.
#include "cpu/convolve/taps-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gpufilter::cpu::HWY_NAMESPACE {
namespace {

// With more of either, floats could round by over 2e-6 of the window's largest magnitude.
constexpr size_t kTapsPerSubtotal = 16;
constexpr int kSubtotalsPerCarry = 8;

/// From a window's origin and rises to the weighted sum of its values.
template <class Real>
class Totals {
 public:
  explicit Totals(const Taps<Real>& taps) : unit_(static_cast<Real>(taps.unit)) {
    const double weight = taps.total_weight / taps.unit;
    most_ = static_cast<Real>(weight);
    rest_ = static_cast<Real>(weight - most_);
  }

  HWY_INLINE Vector<Real> operator()(Vector<Real> origin, Vector<Real> rises) const {
    constexpr hn::ScalableTag<Real> kTag;
    const auto small = hn::MulAdd(hn::Set(kTag, rest_), origin, rises);
    return hn::Mul(hn::Set(kTag, unit_), hn::MulAdd(hn::Set(kTag, most_), origin, small));
  }

 private:
  Real unit_;
  // In two parts, the total weight gives a flat window its exact answer.
  Real most_;
  Real rest_;
};

/// Sums again those windows of a block whose `rises` are not finite, and completes the block.
template <bool MissingIsCentre, class Real>
HWY_NOINLINE HWY_FLATTEN bool mend(const Taps<Real>& taps, WindowRows<Real> windows, int x,
                                   Rises<Real> found) {
  constexpr hn::ScalableTag<Real> kTag;
  constexpr int kLanes = hn::MaxLanes(kTag);
  const Block<Real> centres = load_block(windows.at(taps.centre, x));
  Block<Real> origins;
  auto none = hn::FirstN(kTag, kLanes);
  for (int i = 0; i < kVectors; ++i) {
    origins[i] = origins_of(taps, windows, x + i * kLanes);
    if (MissingIsCentre) origins[i] = hn::IfThenElse(hn::IsNaN(centres[i]), centres[i], origins[i]);
    none = hn::And(none, hn::IsNaN(origins[i]));
  }

  LongSums<Real> sums;
  LongSums<Real> weights;
  const auto add = [&](const Tap<Real>& tap) {
    const auto weight = hn::Set(kTag, tap.weight);
    const Real* const cells = windows.at(tap, x);
    for (int i = 0; i < kVectors; ++i) {
      const auto cell = hn::LoadU(kTag, cells + i * kLanes);
      const auto missing = hn::IsNaN(cell);
      const auto rise = MissingIsCentre
                            ? hn::Sub(hn::IfThenElse(missing, centres[i], cell), origins[i])
                            : hn::IfThenZeroElse(missing, hn::Sub(cell, origins[i]));
      sums.parts[i] = hn::MulAdd(weight, rise, sums.parts[i]);
      weights.parts[i] = hn::Add(weights.parts[i], hn::IfThenZeroElse(missing, weight));
    }
  };
  if (!hn::AllTrue(kTag, none)) {
    for_taps<kTapsPerSubtotal>(taps.cells, add, [&] {
      sums.carry();
      weights.carry();
    });
  }

  const Totals<Real> totals(taps);
  bool served = true;
  for (int i = 0; i < kVectors; ++i, x += kLanes) {
    auto rises = hn::LoadU(kTag, found.rises + x);
    const auto whole = hn::IsFinite(rises);
    const auto origin = hn::IfThenElse(whole, hn::LoadU(kTag, found.origins + x), origins[i]);
    rises = hn::IfThenElse(whole, rises, hn::IfThenZeroElse(hn::IsNaN(origin), sums.value(i)));
    if (MissingIsCentre) {
      rises = totals(origin, rises);
    } else {
      hn::StoreU(origin, kTag, found.origins + x);
      hn::StoreU(hn::IfThenElse(whole, hn::NaN(kTag), weights.value(i)), kTag, found.weights + x);
    }
    hn::StoreU(rises, kTag, found.rises + x);
    served &= hn::AllTrue(kTag, hn::Or(hn::IsFinite(rises), hn::IsNaN(origin)));
  }
  return served;
}

/// The sums of the rises in a block of upper windows and of lower ones, taken as whole.
/// `Few` is whether one subtotal takes all the taps.
template <bool Few, class Real>
HWY_INLINE std::array<Block<Real>, 2> sum_whole(const TapPairs<Real>& pairs, int x) {
  using Pair = typename TapPairs<Real>::Pair;
  constexpr hn::ScalableTag<Real> kTag;
  constexpr int kLanes = hn::MaxLanes(kTag);
  const Block<Real> origins = load_block(pairs.origins.cells[0] + x);
  const Real* const lower_origins = pairs.origins.cells[1] + x;
  Block<Real> upper = zeros<Real>();
  Block<Real> lower = upper;
  const auto add = [&](const Pair& pair, int i, Vector<Real> above, Vector<Real> below) {
    upper[i] = hn::MulAdd(hn::Set(kTag, pair.taps[0].weight), above, upper[i]);
    lower[i] = hn::MulAdd(hn::Set(kTag, pair.taps[1].weight), below, lower[i]);
  };
  const auto add_shared = [&](const Pair& pair) {
    for (int i = 0; i < kVectors; ++i) {
      const auto rise = hn::Sub(hn::LoadU(kTag, pair.cells[0] + x + i * kLanes), origins[i]);
      add(pair, i, rise, rise);
    }
  };
  const auto add_apart = [&](const Pair& pair) {
    for (int i = 0; i < kVectors; ++i) {
      add(pair, i, hn::Sub(hn::LoadU(kTag, pair.cells[0] + x + i * kLanes), origins[i]),
          hn::Sub(hn::LoadU(kTag, pair.cells[1] + x + i * kLanes),
                  hn::LoadU(kTag, lower_origins + i * kLanes)));
    }
  };
  if constexpr (Few) {
    for (const Pair& pair : pairs.apart) add_apart(pair);
    for (const Pair& pair : pairs.shared) add_shared(pair);
  } else {
    LongSums<Real> upper_sums;
    LongSums<Real> lower_sums;
    int subtotals = 0;
    const auto subtotal = [&] {
      for (int i = 0; i < kVectors; ++i) {
        upper_sums.parts[i] = hn::Add(upper_sums.parts[i], upper[i]);
        lower_sums.parts[i] = hn::Add(lower_sums.parts[i], lower[i]);
      }
      upper = lower = zeros<Real>();
      if (++subtotals % kSubtotalsPerCarry != 0) return;
      upper_sums.carry();
      lower_sums.carry();
    };
    for_taps<kTapsPerSubtotal>(pairs.apart, add_apart, subtotal);
    subtotal();
    for_taps<kTapsPerSubtotal>(pairs.shared, add_shared, subtotal);
    for (int i = 0; i < kVectors; ++i) {
      upper[i] = hn::Add(upper_sums.value(i), upper[i]);
      lower[i] = hn::Add(lower_sums.value(i), lower[i]);
    }
  }
  return {upper, lower};
}

/// May be false for numbers so large that their sum isn't finite.
template <class Real>
HWY_INLINE bool all_finite(const Block<Real>& block) {
  static_assert(kVectors == 4);
  const auto sum = hn::Add(hn::Add(block[0], block[1]), hn::Add(block[2], block[3]));
  return hn::AllFalse(hn::ScalableTag<Real>(), hn::IsNaN(hn::Sub(sum, sum)));
}

template <bool MissingIsCentre, bool Few, class Real>
HWY_NOINLINE HWY_FLATTEN bool sum_rows(const Taps<Real>& taps, const TapPairs<Real>& pairs,
                                       const RowPair<Real> rows) {
  constexpr hn::ScalableTag<Real> kTag;
  const Totals<Real> totals(taps);
  bool served = true;
  const auto complete = [&](int row, int x, const Block<Real>& rises) {
    const Rises<Real>& found = rows.found[row];
    const Block<Real> origins = load_block(pairs.origins.cells[row] + x);
    if (MissingIsCentre) {
      Block<Real> sums;
      for (int i = 0; i < kVectors; ++i) sums[i] = totals(origins[i], rises[i]);
      if (all_finite<Real>(sums)) [[likely]] {
        return store_block(sums, found.rises + x);
      }
    }
    store_block(origins, found.origins + x);
    store_block(rises, found.rises + x);
    if (!MissingIsCentre && all_finite<Real>(rises)) [[likely]] {
      Block<Real> none;
      none.fill(hn::NaN(kTag));
      return store_block(none, found.weights + x);
    }
    served &= mend<MissingIsCentre, Real>(taps, {rows.windows.rows + row}, x, found);
  };

  for (int x = 0; x < rows.count; x += kVectors * hn::MaxLanes(kTag)) {
    for (const Upcoming& row : rows.upcoming) {
      constexpr size_t kLine = 64;
      for (size_t i = 0; i < sizeof(Block<Real>); i += kLine) {
        hwy::Prefetch(row.cells + ptrdiff_t{x} * row.bytes_each + i);
      }
    }
    const auto rises = sum_whole<Few>(pairs, x);
    complete(0, x, rises[0]);
    complete(1, x, rises[1]);
  }
  return served;
}

template <class Real>
bool weighted_rises(const Taps<Real>& taps, const TapPairs<Real>& pairs,
                    const RowPair<Real>& rows) {
  const bool few = pairs.apart.size() + pairs.shared.size() <= kTapsPerSubtotal;
  if (taps.missing_is_centre) {
    return few ? sum_rows<true, true>(taps, pairs, rows) : sum_rows<true, false>(taps, pairs, rows);
  }
  return few ? sum_rows<false, true>(taps, pairs, rows) : sum_rows<false, false>(taps, pairs, rows);
}

}  // namespace
}  // namespace gpufilter::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "cpu/dispatch.h"

namespace gpufilter::cpu {

template <class Real>
bool weighted_rises(const Taps<Real>& taps, TapPairs<Real>& pairs, const RowPair<Real>& rows) {
  pairs.find_cells(rows.windows);
  return GPUFILTER_BEST(weighted_rises<Real>)(taps, pairs, rows);
}

template bool weighted_rises(const Taps<float>&, TapPairs<float>&, const RowPair<float>&);
template bool weighted_rises(const Taps<double>&, TapPairs<double>&, const RowPair<double>&);

}  // namespace gpufilter::cpu
#endif
