// Folds several rows into one, cell by cell: the inner loop of sums, extremes and convolutions.
//
// Rows are folded first to last in every lane, so a cell's bits don't depend on where it lies.
// All rows need kOverhang.
#pragma once

#include <span>

#include "core/kernels/reductions.h"

namespace gpufilter::cpu {

using Pivoted = PivotedMoments<double>;

/// Keys, which are unsigned, fold to their largest; `int32_t` and `double` to their sum;
/// `Pivoted::State` to the moments of all. `out` may be one of the rows.
template <class T>
void fold_rows(std::span<const T* const> rows, int count, T* out);

/// The sum of the rows from cell `skip` on, each times its weight. `Real` is float or double.
template <class Real>
void weigh_rows(std::span<const Real* const> rows, const Real* weights, int skip, int count,
                Real* out);

/// How many cells `weigh_rows` takes at a time.
template <class Real>
[[nodiscard]] int weighed_at_once();

}  // namespace gpufilter::cpu
