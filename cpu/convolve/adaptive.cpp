#include "cpu/convolve/adaptive.h"

#include <algorithm>
#include <array>

#include "core/kernels/stencil.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/convolve/adaptive.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// After highway.h, which picks the target.
#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace gpufilter::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<double> kTag;
constexpr int kLanes = hn::MaxLanes(kTag);
using Vector = hn::Vec<hn::ScalableTag<double>>;

/// Below this, weights are denormal: slow, and too small to matter.
constexpr double kLeastExponent = -700;

HWY_INLINE Vector decayed(Vector exponent) {
  const Vector least = hn::Set(kTag, kLeastExponent);
  return hn::IfThenZeroElse(hn::Lt(exponent, least), hn::Exp(kTag, hn::Max(exponent, least)));
}

using Lanes = std::array<double, kLanes>;

/// Differences from each window's first cell keep the variance accurate.
template <class Type>
HWY_INLINE Lanes strengths(const Type& formula, const Scaling& scaling, const Taps& taps, int x) {
  const auto n = static_cast<double>(taps.cells.size());
  const Vector pivot = hn::LoadU(kTag, taps.cells.front() + x);
  Vector sum = hn::Zero(kTag);
  Vector squares = hn::Zero(kTag);
  for (const double* cells : taps.cells) {
    const Vector rise = hn::Sub(hn::LoadU(kTag, cells + x), pivot);
    sum = hn::Add(sum, rise);
    squares = hn::MulAdd(rise, rise, squares);
  }
  const Vector rise = hn::Div(sum, hn::Set(kTag, n));
  Lanes means;
  Lanes found;
  hn::StoreU(hn::Add(pivot, rise), kTag, means.data());
  hn::StoreU(hn::NegMulAdd(rise, rise, hn::Div(squares, hn::Set(kTag, n))), kTag, found.data());
  for (int lane = 0; lane < kLanes; ++lane) {
    found[lane] = formula.strength(Moments{n, means[lane], found[lane]}.unscaled(scaling));
  }
  return found;
}

template <class Type>
HWY_INLINE void means_by(Type formula, Scaling scaling, const Taps& taps, int skip, int count,
                         double* out) {
  for (int x = skip; x < skip + count; x += kLanes) {
    Lanes strength{};
    if constexpr (stencil_steps::AdaptiveMean<Type>::kHasStrength) {
      strength = strengths(formula, scaling, taps, x);
    }
    const Vector centre = hn::LoadU(kTag, taps.centre + x);
    const Vector own = hn::LoadU(kTag, strength.data());
    Vector sum = hn::Sub(own, own);  // NaN unless the strength is finite
    Vector total = hn::Zero(kTag);
    for (size_t tap = 0; tap < taps.cells.size(); ++tap) {
      const Vector value = hn::LoadU(kTag, taps.cells[tap] + x);
      // The compiler turns the loop over the formula's plain arithmetic back into vectors.
      Lanes lanes;
      hn::StoreU(hn::Mul(hn::Sub(value, centre), hn::Set(kTag, scaling.factor)), kTag,
                 lanes.data());
      const double distance = taps.distances[tap];
#pragma GCC unroll 1
      for (int lane = 0; lane < kLanes; ++lane) {
        lanes[lane] = formula.exponent(Neighbour<double>{lanes[lane], distance, strength[lane]});
      }
      const Vector weight =
          hn::Mul(hn::Set(kTag, taps.weights[tap]), decayed(hn::LoadU(kTag, lanes.data())));
      sum = hn::MulAdd(weight, value, sum);
      total = hn::Add(total, weight);
    }
    const auto enough = hn::Ge(total, hn::Set(kTag, stencil_steps::kLeastAdaptiveWeight));
    hn::StoreU(hn::IfThenElse(enough, hn::Div(sum, total), hn::NaN(kTag)), kTag, out + x - skip);
  }
  for (int i = 0; i < count; ++i) out[i] = scaling.apply(out[i]);
}

HWY_FLATTEN void adaptive_means(const Formula& formula, const Scaling& scaling, const Taps& taps,
                                int skip, int count, double* out) {
  with_formula<Measure::adaptive_mean>(
      formula, [&](const auto& own) { means_by(own, scaling, taps, skip, count, out); });
}

}  // namespace
}  // namespace gpufilter::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gpufilter::cpu {

HWY_EXPORT(adaptive_means);

void adaptive_means(const Formula& formula, const Scaling& scaling, const Taps& taps, int skip,
                    int count, double* out) {
  HWY_DYNAMIC_DISPATCH(adaptive_means)(formula, scaling, taps, skip, count, out);
}

}  // namespace gpufilter::cpu
#endif
