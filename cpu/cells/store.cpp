// The usual encodings take loops that the compiler vectorises; the others go through the Sink.
#include "cpu/cells/store.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <utility>

#include "cpu/cells/load.h"
#include "cpu/cells/nodata_policy.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/cells/store.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gpufilter::cpu::HWY_NAMESPACE {
namespace {

template <class Key>
void store_keys(const Sink& sink, Span span, Key turn, const Key* keys) {
  if (sink.keeps_bits) {
    Key* out = sink.row<Key>(span.y) + span.x;
    const Codec codec = sink.centre.codec;
    for (int i = 0; i < span.count; ++i) out[i] = codec.bits_of_key<Key>(keys[i] ^ turn);
    fill_mask(sink, span, 255);
  } else {
    for (int i = 0; i < span.count; ++i)
      sink.store_key<uint64_t>(span.x + i, span.y, keys[i] ^ turn);
  }
  apply_nodata_policy(sink, span);
}

template <class Key>
void store_differences(const Sink& sink, Span span, const Key* keys, const Key* minus_keys) {
  for (int i = 0; i < span.count; ++i) {
    sink.store_difference<Key>(span.x + i, span.y, keys[i], minus_keys[i]);
  }
  apply_nodata_policy(sink, span);
}

/// For a Sink that keeps the source's bits, and decides the rare cells itself. `halfway` gets keys
/// that rise with the stored values.
template <class Key, class Halfway>
HWY_NOINLINE void store_halfway(const Sink& sink, Span span, const Key* low_keys,
                                const Key* high_keys, Halfway halfway) {
  const Codec codec = sink.codec;
  const auto turn = static_cast<Key>(codec.reversal);
  Key* const out = sink.row<Key>(span.y) + span.x;
  Key any_rare = 0;
  for (int i = 0; i < span.count; ++i) {
    const Key a = low_keys[i] ^ turn;
    const Key b = high_keys[i] ^ turn;
    out[i] = halfway(std::min(a, b), std::max(a, b));
    any_rare |= codec.is_valid(out[i]) ? 0 : 1;
  }
  fill_mask(sink, span, 255);
  for (int i = 0; any_rare != 0 && i < span.count; ++i) {
    if (codec.is_valid(out[i])) continue;
    sink.store_between<uint64_t>(span.x + i, span.y, low_keys[i], high_keys[i], 50);
  }
}

template <class Key>
void store_between(const Sink& sink, Span span, const Key* low_keys, const Key* high_keys,
                   double percent) {
  const bool plain = percent == 50 && sink.keeps_bits;
  if (plain && !sink.codec.floating) {
    store_halfway(sink, span, low_keys, high_keys,
                  [zero = static_cast<Key>(sink.codec.sign)](Key low, Key high) {
                    const Key gap = high - low;
                    const Key below = low + gap / 2;
                    return static_cast<Key>((below + (below >= zero ? gap % 2 : 0)) ^ zero);
                  });
  } else if (plain && sink.codec.type == DataType::float32) {
    if constexpr (sizeof(Key) == sizeof(float)) {
      store_halfway(sink, span, low_keys, high_keys, [](Key low, Key high) {
        constexpr Codec kRising{.bytes = sizeof(float), .floating = true, .sign = 1U << 31U};
        const auto half = [&](Key key) {
          return kRising.raw<double>(kRising.bits_of_key(key)) / 2;
        };
        return std::bit_cast<Key>(static_cast<float>(half(low) + half(high)));
      });
    }
  } else {
    for (int i = 0; i < span.count; ++i) {
      sink.store_between<uint64_t>(span.x + i, span.y, low_keys[i], high_keys[i], percent);
    }
  }
  apply_nodata_policy(sink, span);
}

/// For a Sink of integers up to 32 bits, which decides the rare cells itself.
template <class Storage, class Real>
HWY_NOINLINE void store_rounded(const Sink& sink, Span span, const Real* values) {
  const Codec codec = sink.codec;
  const double lowest = -static_cast<double>(codec.sign);
  const double highest = std::min<uint64_t>(codec.ones - codec.sign, INT32_MAX);
  // With a whole half, the sum for the largest double below a half would round up to 1.
  constexpr double kNearlyHalf = 0.5 - 0x1p-54;
  const auto cell_of = [&](double value) {
    const double raw = codec.scaled ? (value - codec.offset) / codec.scale : value;
    const double pushed = raw + std::copysign(kNearlyHalf, raw);
    const double held = pushed > lowest ? std::min(pushed, highest) : lowest;
    const auto cell = static_cast<Storage>(static_cast<int32_t>(held));
    return std::pair{cell, std::isnan(raw) | (pushed > INT32_MAX) | codec.is_nodata(cell)};
  };
  Storage* const out = sink.row<Storage>(span.y) + span.x;
  int any_rare = 0;
  for (int i = 0; i < span.count; ++i) {
    const auto [cell, rare] = cell_of(values[i]);
    out[i] = cell;
    any_rare |= rare;
  }
  for (int i = 0; any_rare != 0 && i < span.count; ++i) {
    if (cell_of(values[i]).second != 0) sink.store(span.x + i, span.y, values[i]);
  }
}

template <class Real>
HWY_NOINLINE void store_reals(const Sink& sink, Span span, const Real* values) {
  if (sink.plain_float) {
    float* out = sink.row<float>(span.y) + span.x;
    for (int i = 0; i < span.count; ++i) {
      const auto value = static_cast<float>(values[i]);
      out[i] = std::isnan(value) ? kMissing<float> : value;
    }
  } else if (!sink.codec.floating && sink.codec.bytes <= 4) {
    fill_mask(sink, span, 255);
    with_storage(sink.codec.type, [&](auto cell) {
      if constexpr (sizeof cell <= 4) store_rounded<decltype(cell)>(sink, span, values);
    });
  } else {
    for (int i = 0; i < span.count; ++i) sink.store(span.x + i, span.y, values[i]);
  }
  apply_nodata_policy(sink, span);
}

/// Decoded centres, as a CellReader whose every branch the compiler can decide. Cell `i` is at (i,
/// 0).
HWY_INLINE CellReader plain_source(const Codec& codec, const double* cells) {
  constexpr int kFar = std::numeric_limits<int>::max();
  return {.cells = reinterpret_cast<const std::byte*>(cells),
          .right = kFar,
          .bottom = kFar,
          .codec = {.bytes = sizeof(double),
                    .floating = true,
                    .scaled = codec.scaled,
                    .scale = codec.scale,
                    .offset = codec.offset}};
}

/// Stores `result(formula, centres, x, i)` for cell `i` of the span, whose centre is at `x`. The
/// formula's kind is one of `Kinds`. Each gets a loop of its own, which then has no branch left.
template <Kind... Kinds, class Result>
HWY_INLINE void store_formula(const Sink& sink, Span span, const Formula& formula,
                              bool needs_centre, const Result& result) {
  for_short_spans(span, [&](Span part, int skipped) {
    std::array<double, kShortSpan> cells;
    std::array<double, kShortSpan> values;
    if (needs_centre) load_values(sink.centre, part, kMissing<double>, cells.data());
    const CellReader centres = plain_source(sink.centre.codec, cells.data());
    const auto finish = [&](Formula own) __attribute__((always_inline)) {
      for (int i = 0; i < part.count; ++i) values[i] = result(own, centres, i, skipped + i);
    };
    ((formula.kind == Kinds ? finish({Kinds, formula.looks, formula.gain}) : void()), ...);
    store_reals(sink, part, values.data());
  });
}

template <class Sum>
HWY_FLATTEN void store_sums(const Sink& sink, Span span, const Formula& formula,
                            const int32_t* counts, const Sum* sums) {
  store_formula<Kind::count, Kind::sum, Kind::mean, Kind::tpi>(
      sink, span, formula, formula.kind == Kind::tpi,
      [=](const Formula& own, const CellReader& centres, int x, int i) {
        return from_sum(own, counts[i], sums[i], centres, x, 0);
      });
}

/// `measure(i, centre)` gives a window's stored values, and how far its centre lies above their
/// mean.
template <class Measure>
HWY_INLINE void store_spreads(const Sink& sink, Span span, const Formula& formula,
                              const Measure& measure) {
  store_formula<Kind::variance, Kind::stddev, Kind::dev, Kind::lee, Kind::kuan, Kind::gamma_map>(
      sink, span, formula, formula.kind != Kind::variance && formula.kind != Kind::stddev,
      [&](const Formula& own, const CellReader& centres, int x, int i) {
        const auto [stored, lead] =
            measure(i, own.kind == Kind::dev ? centres.raw<double>(x, 0) : 0);
        return from_moments(own, stored, lead, centres, x, 0);
      });
}

HWY_FLATTEN void store_exact_moments(const Sink& sink, Span span, const Formula& formula,
                                     const int32_t* counts, const double* sums,
                                     const double* squares) {
  store_spreads(sink, span, formula, [=](int i, double centre) {
    const double n = counts[i];
    // Taken about the whole number nearest the mean, the sums stay exact and barely cancel.
    const double pivot = std::rint(sums[i] / n);
    const double rest = sums[i] - n * pivot;
    const double spread = squares[i] - pivot * (sums[i] + rest);
    return std::pair{Spread{n, sums[i] / n, (n * spread - rest * rest) / (n * n)},
                     centre - pivot - rest / n};
  });
}

HWY_FLATTEN void store_pivoted_moments(const Sink& sink, Span span, const Formula& formula,
                                       const Moments::State* states) {
  store_spreads(sink, span, formula, [=](int i, double centre) {
    const Moments::State state = states[i];
    return std::pair{Moments::spread(state, 0), centre - state.pivot - state.sum / state.n};
  });
}

template <class Real>
void store_blurred(const Sink& sink, Span span, const BlurFinish& finish, const Real* sums,
                   const Real* weights) {
  for_short_spans(span, [&](Span part, int skipped) {
    std::array<Real, kShortSpan> values{};
    const BlurFinish own = finish;
    const Codec codec = sink.centre.codec;
    if (finish.kind != Kind::gaussian) load_values(sink.centre, part, Real{0}, values.data());
    for (int i = 0; i < part.count; ++i) {
      values[i] = own.value(sums[skipped + i], weights[skipped + i], values[i], codec);
    }
    store_reals(sink, part, values.data());
  });
}

}  // namespace
}  // namespace gpufilter::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gpufilter::cpu {

HWY_EXPORT(store_exact_moments);
HWY_EXPORT(store_pivoted_moments);

template <class Key>
void store_keys(const Sink& sink, Span span, Key turn, const Key* keys) {
  HWY_EXPORT_AND_DYNAMIC_DISPATCH_T(store_keys<Key>)(sink, span, turn, keys);
}

template <class Key>
void store_differences(const Sink& sink, Span span, const Key* keys, const Key* minus_keys) {
  HWY_EXPORT_AND_DYNAMIC_DISPATCH_T(store_differences<Key>)(sink, span, keys, minus_keys);
}

template <class Key>
void store_between(const Sink& sink, Span span, const Key* low_keys, const Key* high_keys,
                   double percent) {
  HWY_EXPORT_AND_DYNAMIC_DISPATCH_T(store_between<Key>)(sink, span, low_keys, high_keys, percent);
}

void store_values(const Sink& sink, Span span, const double* values) {
  HWY_EXPORT_AND_DYNAMIC_DISPATCH_T(store_reals<double>)(sink, span, values);
}

template <class Sum>
void store_sums(const Sink& sink, Span span, const Formula& formula, const int32_t* counts,
                const Sum* sums) {
  HWY_EXPORT_AND_DYNAMIC_DISPATCH_T(store_sums<Sum>)(sink, span, formula, counts, sums);
}

void store_moments(const Sink& sink, Span span, const Formula& formula, const int32_t* counts,
                   const double* sums, const double* squares) {
  HWY_DYNAMIC_DISPATCH(store_exact_moments)(sink, span, formula, counts, sums, squares);
}

void store_moments(const Sink& sink, Span span, const Formula& formula,
                   const Moments::State* states) {
  HWY_DYNAMIC_DISPATCH(store_pivoted_moments)(sink, span, formula, states);
}

template <class Real>
void store_blurred(const Sink& sink, Span span, const BlurFinish& finish, const Real* sums,
                   const Real* weights) {
  HWY_EXPORT_AND_DYNAMIC_DISPATCH_T(store_blurred<Real>)(sink, span, finish, sums, weights);
}

template void store_keys(const Sink&, Span, uint8_t, const uint8_t*);
template void store_keys(const Sink&, Span, uint16_t, const uint16_t*);
template void store_keys(const Sink&, Span, uint32_t, const uint32_t*);
template void store_keys(const Sink&, Span, uint64_t, const uint64_t*);
template void store_differences(const Sink&, Span, const uint8_t*, const uint8_t*);
template void store_differences(const Sink&, Span, const uint16_t*, const uint16_t*);
template void store_differences(const Sink&, Span, const uint32_t*, const uint32_t*);
template void store_differences(const Sink&, Span, const uint64_t*, const uint64_t*);
template void store_between(const Sink&, Span, const uint8_t*, const uint8_t*, double);
template void store_between(const Sink&, Span, const uint16_t*, const uint16_t*, double);
template void store_between(const Sink&, Span, const uint32_t*, const uint32_t*, double);
template void store_between(const Sink&, Span, const uint64_t*, const uint64_t*, double);
template void store_sums(const Sink&, Span, const Formula&, const int32_t*, const int32_t*);
template void store_sums(const Sink&, Span, const Formula&, const int32_t*, const double*);
template void store_blurred(const Sink&, Span, const BlurFinish&, const float*, const float*);
template void store_blurred(const Sink&, Span, const BlurFinish&, const double*, const double*);

}  // namespace gpufilter::cpu
#endif
