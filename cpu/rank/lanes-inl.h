// The vectors that the compiled networks work on. Highway includes this once for each target.
#if defined(GPUFILTER_CPU_RANK_LANES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef GPUFILTER_CPU_RANK_LANES_INL_H
#undef GPUFILTER_CPU_RANK_LANES_INL_H
#else
#define GPUFILTER_CPU_RANK_LANES_INL_H
#endif

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gpufilter::cpu::HWY_NAMESPACE {

/// The compiler's own vectors. Highway's are structs, and in nested arrays GCC leaves those in
/// memory, which makes the networks half as fast.
template <class T>
struct Lanes {
  static constexpr int kCount = HWY_LANES(T);
  using Value [[gnu::vector_size(kCount * sizeof(T))]] = T;

  static Value min(const Value& a, const Value& b) { return a < b ? a : b; }
  static Value max(const Value& a, const Value& b) { return a > b ? a : b; }
};

}  // namespace gpufilter::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
