#include "cpu/convolve/adaptive.h"

#include <algorithm>
#include <array>

#include "core/kernels/speckle.h"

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

HWY_INLINE Vector cell_of(const Taps& taps, size_t tap, int x) {
  return hn::LoadU(kTag, taps.cells[tap] + taps.skip + x);
}

/// Below this, weights are denormal: slow, and too small to matter.
constexpr double kLeastExponent = -700;

HWY_INLINE Vector decayed(Vector exponent) {
  const Vector least = hn::Set(kTag, kLeastExponent);
  return hn::IfThenZeroElse(hn::Lt(exponent, least), hn::Exp(kTag, hn::Max(exponent, least)));
}

void bilateral_means(const Taps& taps, const double* centres, double per_step, double* out) {
  for (int x = 0; x < taps.count; x += kLanes) {
    const Vector centre = hn::LoadU(kTag, centres + x);
    Vector sum = hn::Zero(kTag);
    Vector total = hn::Zero(kTag);
    for (size_t tap = 0; tap < taps.cells.size(); ++tap) {
      const Vector value = cell_of(taps, tap, x);
      const Vector z = hn::Mul(hn::Sub(value, centre), hn::Set(kTag, per_step));
      const Vector weight = hn::Mul(hn::Set(kTag, taps.factors[tap]),
                                    decayed(hn::Mul(hn::Mul(z, z), hn::Set(kTag, -0.5))));
      sum = hn::MulAdd(weight, value, sum);
      total = hn::Add(total, weight);
    }
    hn::StoreU(hn::Div(sum, total), kTag, out + x);
  }
}

/// Each window's `damping` times Ci². Differences from its first cell keep the variance accurate.
Vector decay_of(const Taps& taps, int x, const Codec& codec, double damping) {
  const auto n = static_cast<double>(taps.cells.size());
  const Vector pivot = cell_of(taps, 0, x);
  Vector sum = hn::Zero(kTag);
  Vector squares = hn::Zero(kTag);
  for (size_t tap = 1; tap < taps.cells.size(); ++tap) {
    const Vector rise = hn::Sub(cell_of(taps, tap, x), pivot);
    sum = hn::Add(sum, rise);
    squares = hn::MulAdd(rise, rise, squares);
  }
  const Vector rise = hn::Div(sum, hn::Set(kTag, n));
  std::array<double, kLanes> means;
  std::array<double, kLanes> decays;
  hn::StoreU(hn::Add(pivot, rise), kTag, means.data());
  hn::StoreU(hn::NegMulAdd(rise, rise, hn::Div(squares, hn::Set(kTag, n))), kTag, decays.data());
  for (int lane = 0; lane < kLanes; ++lane) {
    const Spread window{n, codec.unscale(means[lane]), decays[lane] * codec.scale * codec.scale};
    decays[lane] = window.degenerate() ? 0 : damping * window.variation();
  }
  return hn::LoadU(kTag, decays.data());
}

void frost_means(const Taps& taps, const Codec& codec, double damping, double* out) {
  const double nearest = *std::min_element(taps.factors, taps.factors + taps.cells.size());
  for (int x = 0; x < taps.count; x += kLanes) {
    const Vector decay = decay_of(taps, x, codec, damping);
    Vector sum = hn::Sub(decay, decay);  // NaN unless the decay is finite
    Vector total = hn::Zero(kTag);
    for (size_t tap = 0; tap < taps.cells.size(); ++tap) {
      const Vector weight = decayed(hn::Mul(decay, hn::Set(kTag, nearest - taps.factors[tap])));
      sum = hn::MulAdd(weight, cell_of(taps, tap, x), sum);
      total = hn::Add(total, weight);
    }
    hn::StoreU(hn::Div(sum, total), kTag, out + x);
  }
}

}  // namespace
}  // namespace gpufilter::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gpufilter::cpu {

HWY_EXPORT(bilateral_means);
HWY_EXPORT(frost_means);

void bilateral_means(const Taps& taps, const double* centres, double per_step, double* out) {
  HWY_DYNAMIC_DISPATCH(bilateral_means)(taps, centres, per_step, out);
}

void frost_means(const Taps& taps, const Codec& codec, double damping, double* out) {
  HWY_DYNAMIC_DISPATCH(frost_means)(taps, codec, damping, out);
}

}  // namespace gpufilter::cpu
#endif
