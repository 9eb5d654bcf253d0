// Hands rows of results to a Sink. Each writes all cells, and then lets the nodata policy overrule
// some, so a cell that the policy decides may hold anything.
#pragma once

#include <cstdint>

#include "core/raster/sink.h"
#include "cpu/cells/span.h"

namespace gpufilter::cpu {

/// The source values with these keys, exclusive-ored with `turn`.
template <class Key>
void store_keys(const Sink& sink, Span span, Key turn, const Key* keys);

/// The values `percent` of the way between the source values with these keys.
template <class Key>
void store_between(const Sink& sink, Span span, const Key* low_keys, const Key* high_keys,
                   double percent);

/// The differences between the source values with these keys.
template <class Key>
void store_differences(const Sink& sink, Span span, const Key* keys, const Key* minus_keys);

/// Unscaled values, as `float` or `double`.
template <class Real>
void store_values(const Sink& sink, Span span, const Real* values);

}  // namespace gpufilter::cpu
