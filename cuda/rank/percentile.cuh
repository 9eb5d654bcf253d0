// The ranks that a percentile lies between, and the storing of its value. Both spare the doubles
// that most GPUs are slow at.
#pragma once

#include <cstdint>

#include "core/kernels/order.h"
#include "core/plan/pass.h"
#include "cuda/launcher.cuh"

namespace gpufilter::cuda {

/// The cell halfway between two keys, for Float32 and integers of up to four bytes. Where it isn't
/// valid, which is rare, only Sink::store_between knows the answer.
__device__ __forceinline__ Sample<uint32_t> halfway(const Codec& codec, uint32_t low_key,
                                                    uint32_t high_key) {
  const uint32_t low = codec.bits_of_key(low_key);
  const uint32_t high = codec.bits_of_key(high_key);
  if (codec.floating) {
    // Halving is inexact only where the sum is exact, so this rounds once.
    const float mean = __fadd_rn(__uint_as_float(low), __uint_as_float(high)) * 0.5F;
    const uint32_t bits = __float_as_uint(mean);
    return {bits, isfinite(mean) && !codec.is_nodata(bits)};
  }
  const auto zero = static_cast<uint32_t>(codec.sign);
  const uint32_t bits =
      halfway_between(min(low ^ zero, high ^ zero), max(low ^ zero, high ^ zero), zero) ^ zero;
  return {bits, !codec.is_nodata(bits)};
}

/// They are equal, or one apart.
struct Ranks {
  int low = 0;
  int high = 0;
};

class Percentile {
 public:
  Percentile(const Launcher& launcher, const Pass& pass, const Sink& sink, Arena& arena);

  /// In a window of `n` valid cells, at least 1.
  [[nodiscard]] __device__ Ranks ranks(int n) const {
    const int sum = sums_ == nullptr ? n - 1 : __ldg(&sums_[n - 1]);
    return {sum >> 1, (sum + 1) >> 1};
  }

  /// Takes the keys at those ranks.
  __device__ void store(const Sink& sink, int x, int y, int n, uint64_t low, uint64_t high) const {
    if (low == high) return sink.store_key(x, y, low);
    if (halfway_) {
      const auto mean = halfway(sink.codec, low, high);
      if (mean.valid) return sink.write(x, y, mean.bits);
    }
    sink.store_between(x, y, low, high, Quantile::of(q_, n).percent);
  }

 private:
  double q_;
  const int* sums_ = nullptr;  ///< of the two ranks, for each count from 1. A median needs none
  bool halfway_;               ///< whether `halfway` serves
};

}  // namespace gpufilter::cuda
