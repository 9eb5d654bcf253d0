#include "cpu/convolve/adaptive.h"

#include <array>
#include <numbers>

#include "core/kernels/stencil.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/convolve/adaptive.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// After highway.h, which picks the target.
#include <hwy/contrib/math/math-inl.h>

#include "cpu/convolve/taps-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gpufilter::cpu::HWY_NAMESPACE {
namespace {

/// Few, since the weights' own rounding takes much of what floats are allowed.
constexpr size_t kTapsPerCarry = 8;

template <class Real>
using Lanes = std::array<Real, kVectors * hn::MaxLanes(hn::ScalableTag<Real>())>;

// e to powers of at most 0. Where that is too small to matter it is 0, as subnormals are slow.

HWY_INLINE Block<double> decayed(const Lanes<double>& exponents) {
  constexpr hn::ScalableTag<double> kTag;
  const auto least = hn::Set(kTag, -700);
  Block<double> powers;
  for (int i = 0; i < kVectors; ++i) {
    const auto exponent = hn::LoadU(kTag, &exponents[i * hn::MaxLanes(kTag)]);
    powers[i] =
        hn::IfThenZeroElse(hn::Lt(exponent, least), hn::Exp(kTag, hn::Max(exponent, least)));
  }
  return powers;
}

/// Floats always have the centre's weight, so they need no tiny ones, and half of hn::Exp's work.
HWY_INLINE Block<float> decayed(const Lanes<float>& exponents) {
  constexpr hn::ScalableTag<float> kTag;
  constexpr hn::RebindToUnsigned<decltype(kTag)> kBits;
  // Adding this rounds to a whole number, and leaves in the lowest bits the exponent field of two
  // to that power.
  const auto shift = hn::Set(kTag, 0x1.8p23F + 127);
  // The logarithm of 2 is in two parts, so that the first product is exact.
  constexpr float kShortLn2 = 0x1.63p-1F;
  Block<float> rests;
  Block<float> scales;
  for (int i = 0; i < kVectors; ++i) {
    const auto exponent = hn::LoadU(kTag, &exponents[i * hn::MaxLanes(kTag)]);
    const auto matters = hn::Gt(exponent, hn::Set(kTag, -60));
    const auto shifted = hn::MulAdd(exponent, hn::Set(kTag, std::numbers::log2e_v<float>), shift);
    const auto twos = hn::Sub(shifted, shift);
    const auto rest = hn::NegMulAdd(twos, hn::Set(kTag, std::numbers::ln2 - kShortLn2),
                                    hn::NegMulAdd(twos, hn::Set(kTag, kShortLn2), exponent));
    rests[i] = hn::IfThenElseZero(matters, rest);
    scales[i] = hn::IfThenElseZero(
        matters, hn::BitCast(kTag, hn::ShiftLeft<23>(hn::BitCast(kBits, shifted))));
  }
  Block<float> powers;
  powers.fill(hn::Set(kTag, 1.0F / 720));
  HWY_UNROLL(6)
  for (const float term : {1.0F / 120, 1.0F / 24, 1.0F / 6, 1.0F / 2, 1.0F, 1.0F}) {
    for (int i = 0; i < kVectors; ++i) {
      powers[i] = hn::MulAdd(powers[i], rests[i], hn::Set(kTag, term));
    }
  }
  for (int i = 0; i < kVectors; ++i) powers[i] = hn::Mul(powers[i], scales[i]);
  return powers;
}

template <class Real>
HWY_INLINE Vector<double> load_doubles(const Real* cells) {
  constexpr hn::ScalableTag<double> kTag;
  if constexpr (std::is_same_v<Real, double>) {
    return hn::LoadU(kTag, cells);
  } else {
    return hn::PromoteTo(kTag, hn::LoadU(hn::Rebind<Real, decltype(kTag)>(), cells));
  }
}

/// The moments are in doubles, as a formula may divide by a mean that has all but cancelled.
template <class Type, class Real>
HWY_INLINE Lanes<Real> strengths(const Type& formula, const Scaling& scaling,
                                 const Taps<Real>& taps, WindowRows<Real> windows, int x,
                                 const Real* origins) {
  constexpr hn::ScalableTag<double> kTag;
  constexpr int kLanes = hn::MaxLanes(kTag);
  Lanes<Real> found;
  for (int first = 0; first < std::ssize(found); first += kLanes) {
    const auto origin = load_doubles(origins + first);
    auto n = hn::Zero(kTag);
    auto sum = n;
    auto squares = n;
    for (const Tap<Real>& tap : taps.cells) {
      const auto cell = load_doubles(windows.at(tap, x + first));
      const auto missing = hn::IsNaN(cell);
      const auto rise = hn::IfThenZeroElse(missing, hn::Sub(cell, origin));
      n = hn::Add(n, hn::IfThenZeroElse(missing, hn::Set(kTag, 1)));
      sum = hn::Add(sum, rise);
      squares = hn::MulAdd(rise, rise, squares);
    }
    const auto rise = hn::Div(sum, n);
    std::array<double, kLanes> counts;
    std::array<double, kLanes> means;
    std::array<double, kLanes> variances;
    hn::StoreU(n, kTag, counts.data());
    hn::StoreU(hn::Add(origin, rise), kTag, means.data());
    hn::StoreU(hn::NegMulAdd(rise, rise, hn::Div(squares, n)), kTag, variances.data());
    for (int i = 0; i < kLanes; ++i) {
      found[first + i] = static_cast<Real>(
          formula.strength(Moments{counts[i], means[i], variances[i]}.unscaled(scaling)));
    }
  }
  return found;
}

template <class Type, class Real>
HWY_INLINE Block<Real> mean_rises(const Type& formula, const Scaling& scaling,
                                  const Taps<Real>& taps, WindowRows<Real> windows, int x,
                                  const Real* origins) {
  constexpr hn::ScalableTag<Real> kTag;
  constexpr int kLanes = hn::MaxLanes(kTag);
  Lanes<Real> strength{};
  if constexpr (stencil_steps::AdaptiveMean<Type>::kHasStrength) {
    strength = strengths(formula, scaling, taps, windows, x, origins);
  }
  const Real* const centres = windows.at(taps.centre, x);
  const auto factor = static_cast<Real>(scaling.factor);
  LongSums<Real> sums;
  LongSums<Real> totals;
  const auto add = [&](const Tap<Real>& tap) {
    const Real* const cells = windows.at(tap, x);
    const Real distance = tap.distance;
    Lanes<Real> exponents;
    // The compiler vectorises the formula's plain arithmetic, unless it first unrolls the loop.
#pragma GCC unroll kVectors
    for (size_t i = 0; i < exponents.size(); ++i) {
      exponents[i] = formula.exponent(
          Neighbour<Real>{(cells[i] - centres[i]) * factor, distance, strength[i]});
    }
    const Block<Real> powers = decayed(exponents);
    for (int i = 0; i < kVectors; ++i) {
      const auto cell = hn::LoadU(kTag, cells + i * kLanes);
      const auto missing = hn::IsNaN(cell);
      const auto weight =
          hn::IfThenZeroElse(missing, hn::Mul(hn::Set(kTag, tap.weight), powers[i]));
      const auto rise = hn::Sub(cell, hn::LoadU(kTag, origins + i * kLanes));
      sums.parts[i] = hn::MulAdd(weight, hn::IfThenZeroElse(missing, rise), sums.parts[i]);
      totals.parts[i] = hn::Add(totals.parts[i], weight);
    }
  };
  for_taps<kTapsPerCarry>(taps.cells, add, [&] {
    sums.carry();
    totals.carry();
  });

  const auto least = hn::Set(kTag, static_cast<Real>(stencil_steps::kLeastAdaptiveWeight));
  Block<Real> rises;
  for (int i = 0; i < kVectors; ++i) {
    const auto total = totals.value(i);
    const auto serves =
        hn::And(hn::Gt(total, least), hn::IsFinite(hn::LoadU(kTag, &strength[i * kLanes])));
    rises[i] = hn::IfThenElse(serves, hn::Div(sums.value(i), total), hn::NaN(kTag));
  }
  return rises;
}

template <class Type, class Real>
HWY_INLINE bool rises_by(Type formula, Scaling scaling, const Taps<Real>& taps,
                         WindowRows<Real> windows, int count, Rises<Real> out) {
  constexpr hn::ScalableTag<Real> kTag;
  constexpr int kLanes = hn::MaxLanes(kTag);
  bool finite = true;
  for (int x = 0; x < count; x += kVectors * kLanes) {
    bool none = true;
    for (int at = x; at < x + kVectors * kLanes; at += kLanes) {
      const auto origin = origins_of(taps, windows, at);
      hn::StoreU(origin, kTag, out.origins + at);
      none &= hn::AllTrue(kTag, hn::IsNaN(origin));
    }
    const Block<Real> rises =
        none ? zeros<Real>() : mean_rises(formula, scaling, taps, windows, x, out.origins + x);
    for (int i = 0; i < kVectors; ++i) {
      const int at = x + i * kLanes;
      const auto rise = hn::IfThenZeroElse(hn::IsNaN(hn::LoadU(kTag, out.origins + at)), rises[i]);
      hn::StoreU(rise, kTag, out.rises + at);
      finite &= hn::AllTrue(kTag, hn::IsFinite(rise));
    }
  }
  return finite;
}

template <class Real>
HWY_FLATTEN bool adaptive_rises(const Formula& formula, const Scaling& scaling,
                                const Taps<Real>& taps, WindowRows<Real> windows, int count,
                                const Rises<Real>& out) {
  bool finite = false;
  with_formula<Measure::adaptive_mean>(formula, [&](const auto& own) {
    finite = rises_by(own, scaling, taps, windows, count, out);
  });
  return finite;
}

}  // namespace
}  // namespace gpufilter::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "cpu/dispatch.h"

namespace gpufilter::cpu {

template <class Real>
bool adaptive_rises(const Formula& formula, const Scaling& scaling, const Taps<Real>& taps,
                    WindowRows<Real> windows, int count, const Rises<Real>& out) {
  return GPUFILTER_BEST(adaptive_rises<Real>)(formula, scaling, taps, windows, count, out);
}

template bool adaptive_rises(const Formula&, const Scaling&, const Taps<float>&, WindowRows<float>,
                             int, const Rises<float>&);
template bool adaptive_rises(const Formula&, const Scaling&, const Taps<double>&,
                             WindowRows<double>, int, const Rises<double>&);

}  // namespace gpufilter::cpu
#endif
