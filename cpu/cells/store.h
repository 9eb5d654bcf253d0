// Hands rows of results to a Sink. Each writes all cells, and then lets the nodata policy overrule
// some, so a cell that the policy decides may hold anything.
#pragma once

#include <cstdint>

#include "core/kernels/blur.h"
#include "core/kernels/reductions.h"
#include "core/raster/sink.h"
#include "cpu/cells/span.h"
#include "cpu/reduce/fold.h"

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

/// Unscaled values.
void store_values(const Sink& sink, Span span, const double* values);

/// `count`, `sum`, `mean` or `tpi`. `Sum` is `int32_t` or `double`.
template <class Sum>
void store_sums(const Sink& sink, Span span, const Formula& formula, const int32_t* counts,
                const Sum* sums);

/// The filters that need a variance, from exact sums of integers and of their squares.
void store_moments(const Sink& sink, Span span, const Formula& formula, const int32_t* counts,
                   const double* sums, const double* squares);

/// The same, from moments about a pivot.
void store_moments(const Sink& sink, Span span, const Formula& formula,
                   const Moments::State* states);

/// `gaussian` and its kin, in `float` or `double`.
template <class Real>
void store_blurred(const Sink& sink, Span span, const BlurFinish& finish, const Real* sums,
                   const Real* weights);

}  // namespace gpufilter::cpu
