// Each formula gets a loop of its own, which has no branch left and so vectorises.
#include "cpu/cells/apply_formulas.h"

#include <array>
#include <cmath>

#include "core/kernels/blur.h"
#include "core/kernels/finish.h"
#include "cpu/cells/load.h"
#include "cpu/cells/store.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/cells/apply_formulas.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gpufilter::cpu::HWY_NAMESPACE {
namespace {

/// Stores `result(formula, i, centre, scaling)` for each cell `i` of the span.
template <class Real, Measure... Measures, class Result>
HWY_INLINE void store_each(const Output& output, Span span, const Result& result) {
  const Sink& sink = output.sink;
  with_formula<Measures...>(output.formula, [&]<class Type>(Type formula) {
    for_short_spans(span, [&](Span part, int skipped) {
      std::array<Real, kShortSpan> values;
      const Scaling scaling = sink.centre.codec.scaling;
      if constexpr (kNeedsCentre<Type>)
        load_values(sink.centre, part, kMissing<Real>, values.data());
      for (int i = 0; i < part.count; ++i) {
        values[i] = result(formula, skipped + i, kNeedsCentre<Type> ? values[i] : 0, scaling);
      }
      store_values(sink, part, values.data());
    });
  });
}

template <class Key>
HWY_FLATTEN void store_extremes(const Output& output, Span span, const Key* not_least,
                                const Key* greatest) {
  const Sink& sink = output.sink;
  with_extremes_formula(output.formula, [&]<class Type>(Type formula) {
    for_short_spans(span, [&](Span part, int skipped) {
      std::array<Key, kShortSpan> keys;
      std::array<Key, kShortSpan> minus;
      if constexpr (kNeedsCentre<Type>) load_keys<Key>(sink.centre, part, 0, keys.data());
      constexpr bool kSubtracts = requires { formula(Extremes<Key>{}).minus; };
      const Key* const lows = not_least + skipped;
      const Key* const highs = greatest + skipped;
      for (int i = 0; i < part.count; ++i) {
        const auto result = formula(Extremes<Key>{static_cast<Key>(~lows[i]), highs[i],
                                                  kNeedsCentre<Type> ? keys[i] : Key{}});
        keys[i] = result.key;
        if constexpr (kSubtracts) minus[i] = result.minus;
      }
      if constexpr (kSubtracts) {
        store_differences(sink, part, keys.data(), minus.data());
      } else {
        store_keys<Key>(sink, part, 0, keys.data());
      }
    });
  });
}

template <class Sum>
HWY_FLATTEN void store_sums(const Output& output, Span span, const int32_t* counts,
                            const Sum* sums) {
  store_each<double, Measure::sums>(
      output, span, [=](const auto& formula, int i, double centre, const Scaling& scaling) {
        return formula(Sums<double>{static_cast<double>(counts[i]), static_cast<double>(sums[i]),
                                    centre, counts[i] == 0, scaling});
      });
}

template <class Real>
HWY_FLATTEN void store_weighted(const Output& output, Span span, const Taps<Real>& taps,
                                const Rises<Real>& given) {
  const Rises<Real> found = given;
  const double unit = taps.unit;
  const double total = taps.total_weight;
  // NaN leaves no result, so no window needs to be called empty.
  const auto store_totals = [&]<class Wide>(Wide weight) {
    store_each<Wide, Measure::sums>(
        output, span, [=](const auto& formula, int i, Wide centre, const Scaling& scaling) {
          return formula(Sums<Wide>{weight, found.rises[i], centre, false, scaling});
        });
  };
  if (taps.missing_is_centre) {
    if (output.sink.centre.codec.scaling.applies) return store_totals(total);
    return store_totals(static_cast<Real>(total));
  }
  store_each<double, Measure::sums>(
      output, span, [=](const auto& formula, int i, double centre, const Scaling& scaling) {
        const double own = unit * found.weights[i];
        return formula(Sums<double>{std::isnan(own) ? total : own, unit * found.rises[i], centre,
                                    false, scaling, found.origins[i]});
      });
}

template <class Real>
HWY_FLATTEN void store_risen(const Sink& sink, Span span, const Rises<Real>& found) {
  const Scaling scaling = sink.centre.codec.scaling;
  for_short_spans(span, [&](Span part, int skipped) {
    std::array<double, kShortSpan> values;
    for (int i = 0; i < part.count; ++i) {
      values[i] = scaling.apply(double{found.origins[skipped + i]} + found.rises[skipped + i]);
    }
    store_values(sink, part, values.data());
  });
}

template <class Real>
HWY_FLATTEN void store_blurred(const Output& output, Span span, const Real* sums,
                               const Real* weights) {
  store_each<Real, Measure::sums>(
      output, span, [=](const auto& formula, int i, Real centre, const Scaling& scaling) {
        return formula(Blurred<Real>{sums[i], weights[i]}.sums(centre, scaling));
      });
}

HWY_FLATTEN void store_exact_moments(const Output& output, Span span, const int32_t* counts,
                                     const double* sums, const double* squares) {
  store_each<double, Measure::sums, Measure::moments>(
      output, span, [=](const auto& formula, int i, double centre, const Scaling& scaling) {
        const double n = counts[i];
        // Taken about the whole number nearest the mean, the sums stay exact and barely cancel.
        const double pivot = std::rint(sums[i] / n);
        const double rest = sums[i] - n * pivot;
        const double spread = squares[i] - pivot * (sums[i] + rest);
        return from_moments(formula,
                            {n, sums[i], sums[i] / n, (n * spread - rest * rest) / (n * n)}, centre,
                            centre - pivot - rest / n, scaling);
      });
}

HWY_FLATTEN void store_pivoted_moments(const Output& output, Span span,
                                       const Pivoted::State* states) {
  store_each<double, Measure::sums, Measure::moments>(
      output, span, [=](const auto& formula, int i, double centre, const Scaling& scaling) {
        const Pivoted::State state = states[i];
        return from_moments(formula, Pivoted::moments(state, 0), centre,
                            centre - state.pivot - state.sum / state.n, scaling);
      });
}

}  // namespace
}  // namespace gpufilter::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "cpu/dispatch.h"

namespace gpufilter::cpu {

template <class Key>
void store_extremes(const Output& output, Span span, const Key* not_least, const Key* greatest) {
  GPUFILTER_BEST(store_extremes<Key>)(output, span, not_least, greatest);
}

template <class Sum>
void store_sums(const Output& output, Span span, const int32_t* counts, const Sum* sums) {
  GPUFILTER_BEST(store_sums<Sum>)(output, span, counts, sums);
}

template <class Real>
void store_weighted(const Output& output, Span span, const Taps<Real>& taps,
                    const Rises<Real>& found) {
  GPUFILTER_BEST(store_weighted<Real>)(output, span, taps, found);
}

template <class Real>
void store_risen(const Sink& sink, Span span, const Rises<Real>& found) {
  GPUFILTER_BEST(store_risen<Real>)(sink, span, found);
}

template <class Real>
void store_blurred(const Output& output, Span span, const Real* sums, const Real* weights) {
  GPUFILTER_BEST(store_blurred<Real>)(output, span, sums, weights);
}

void store_moments(const Output& output, Span span, const int32_t* counts, const double* sums,
                   const double* squares) {
  GPUFILTER_BEST(store_exact_moments)(output, span, counts, sums, squares);
}

void store_moments(const Output& output, Span span, const Pivoted::State* states) {
  GPUFILTER_BEST(store_pivoted_moments)(output, span, states);
}

template void store_extremes(const Output&, Span, const uint8_t*, const uint8_t*);
template void store_extremes(const Output&, Span, const uint16_t*, const uint16_t*);
template void store_extremes(const Output&, Span, const uint32_t*, const uint32_t*);
template void store_extremes(const Output&, Span, const uint64_t*, const uint64_t*);
template void store_sums(const Output&, Span, const int32_t*, const int32_t*);
template void store_sums(const Output&, Span, const int32_t*, const double*);
template void store_weighted(const Output&, Span, const Taps<float>&, const Rises<float>&);
template void store_weighted(const Output&, Span, const Taps<double>&, const Rises<double>&);
template void store_risen(const Sink&, Span, const Rises<float>&);
template void store_risen(const Sink&, Span, const Rises<double>&);
template void store_blurred(const Output&, Span, const float*, const float*);
template void store_blurred(const Output&, Span, const double*, const double*);

}  // namespace gpufilter::cpu
#endif
