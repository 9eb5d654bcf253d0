// Derives a Codec's masks and nodata range from an Encoding.
#include "core/raster/codec.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <numeric>

namespace gpufilter {
namespace {

/// GDAL's masks take a float for nodata if it differs by little beside their sum.
template <class Real>
bool is_close(Real value, Real nodata) {
  return value == nodata ||
         (std::isfinite(value + nodata) &&
          std::abs(value - nodata) < Real{FLT_EPSILON} * std::abs(value + nodata) * 2);
}

/// Calls `test` with a cell and the nodata value, in the precision of GDAL's masks.
template <class Test>
bool holds(const Codec& codec, uint64_t cell, const Test& test) {
  return codec.type == DataType::float64
             ? test(codec.raw<double>(cell), codec.nodata_value)
             : test(codec.raw<float>(cell), static_cast<float>(codec.nodata_value));
}

/// The last cell that passes the test, on the way from `start`, which does, to `end`, which
/// doesn't.
template <class Test>
uint64_t last_passing(const Codec& codec, uint64_t start, uint64_t end, const Test& test) {
  while (std::max(start, end) - std::min(start, end) > 1) {
    const uint64_t middle = std::midpoint(start, end);
    (holds(codec, middle, test) ? start : end) = middle;
  }
  return start;
}

void set_nodata(Codec& codec, uint64_t nodata) {
  codec.invalid = nodata;
  const uint64_t size = nodata & codec.magnitude;
  if (size > codec.infinity) return;  // NaN is invalid anyway

  codec.nodata_value = codec.raw<double>(nodata);
  codec.nodata_mask = codec.floating && size == 0 ? codec.magnitude : codec.ones;
  uint64_t first = nodata & codec.nodata_mask;
  uint64_t last = first;
  if (size != 0 && size != codec.infinity) {
    const uint64_t zero = nodata & codec.sign;
    const uint64_t infinity = zero | codec.infinity;
    const auto close = [](auto value, auto other) { return is_close(value, other); };
    first = last_passing(codec, nodata, zero, close);
    last = last_passing(codec, nodata, infinity, close);

    // Beside a sum that has overflowed, any difference is little.
    const auto overflows = [](auto value, auto other) { return std::isinf(value + other); };
    const uint64_t huge = last_passing(codec, infinity, zero, overflows);
    if (huge <= last + 1) {
      first = std::min(first, huge);
      last = infinity - 1;
    } else {
      codec.far_nodata_first = huge;
      codec.far_nodata_count = infinity - huge;
    }
  }
  codec.nodata_first = first;
  codec.nodata_span = last - first;

  // The neighbours are one key away. The scale plays no part here, so it is set afterwards.
  const uint64_t low = std::min(codec.key(first), codec.key(last));
  const uint64_t high = std::max(codec.key(first), codec.key(last));
  const bool has_below = low > (codec.floating ? codec.sign - codec.infinity + 1 : 0);
  const bool has_above = high < (codec.floating ? codec.sign + codec.infinity - 1 : codec.ones);
  codec.below_nodata = codec.bits_of_key(has_below ? low - 1 : high + 1);
  codec.above_nodata = codec.bits_of_key(has_above ? high + 1 : low - 1);
}

}  // namespace

Codec make_codec(const Encoding& encoding) {
  Codec codec;
  codec.type = encoding.type;
  codec.bytes = bytes_of(encoding.type);
  codec.floating = is_float(encoding.type);
  codec.ones = ~uint64_t{0} >> (64 - 8 * codec.bytes);
  codec.sign = is_signed(encoding.type) ? codec.ones / 2 + 1 : 0;
  if (codec.floating) {
    codec.magnitude = codec.ones / 2;
    codec.infinity = codec.nearest(HUGE_VAL);
    codec.invalid = quiet_nan_bits(encoding.type);
  }
  if (encoding.nodata) set_nodata(codec, *encoding.nodata);

  codec.scaling = {encoding.scale, encoding.offset, encoding.scaled()};
  codec.reversal = encoding.scale < 0 ? codec.ones : 0;
  return codec;
}

}  // namespace gpufilter
