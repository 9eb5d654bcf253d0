// Gives a row of windows' measures to an output's formula, and stores the results as store.h does.
#pragma once

#include <cstdint>

#include "core/kernels/outputs.h"
#include "cpu/cells/span.h"
#include "cpu/convolve/taps.h"
#include "cpu/reduce/fold.h"

namespace gpufilter::cpu {

/// The least keys come as their complements. A row that the formula doesn't need may hold anything.
template <class Key>
void store_extremes(const Output& output, Span span, const Key* not_least, const Key* greatest);

/// `Sum` is `int32_t` or `double`.
template <class Sum>
void store_sums(const Output& output, Span span, const int32_t* counts, const Sum* sums);

/// From `weighted_rises`.
template <class Real>
void store_weighted(const Output& output, Span span, const Taps<Real>& taps,
                    const Rises<Real>& found);

/// From `adaptive_rises`.
template <class Real>
void store_risen(const Sink& sink, Span span, const Rises<Real>& found);

/// `Real` is `float` or `double`.
template <class Real>
void store_blurred(const Output& output, Span span, const Real* sums, const Real* weights);

/// From exact sums of integers and of their squares.
void store_moments(const Output& output, Span span, const int32_t* counts, const double* sums,
                   const double* squares);

void store_moments(const Output& output, Span span, const Pivoted::State* states);

}  // namespace gpufilter::cpu
