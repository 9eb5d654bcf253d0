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
    // The loop is compiled for each case, and the test for integers is half as long.
    const bool rare = codec.floating ? !codec.is_valid(out[i]) : codec.is_nodata(out[i]);
    any_rare |= rare ? static_cast<Key>(~Key{0}) : Key{0};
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
                    return static_cast<Key>(halfway_between(low, high, zero) ^ zero);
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

  const auto cell_of = [&](double value) {
    const double raw = codec.scaling.undo(value);
    const double pushed = pushed_from_zero(raw);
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

}  // namespace
}  // namespace gpufilter::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "cpu/dispatch.h"

namespace gpufilter::cpu {

template <class Key>
void store_keys(const Sink& sink, Span span, Key turn, const Key* keys) {
  GPUFILTER_BEST(store_keys<Key>)(sink, span, turn, keys);
}

template <class Key>
void store_differences(const Sink& sink, Span span, const Key* keys, const Key* minus_keys) {
  GPUFILTER_BEST(store_differences<Key>)(sink, span, keys, minus_keys);
}

template <class Key>
void store_between(const Sink& sink, Span span, const Key* low_keys, const Key* high_keys,
                   double percent) {
  GPUFILTER_BEST(store_between<Key>)(sink, span, low_keys, high_keys, percent);
}

template <class Real>
void store_values(const Sink& sink, Span span, const Real* values) {
  GPUFILTER_BEST(store_reals<Real>)(sink, span, values);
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
template void store_values(const Sink&, Span, const float*);
template void store_values(const Sink&, Span, const double*);

}  // namespace gpufilter::cpu
#endif
