// The step from what a kernel has measured of a window to a stored result, by the output's formula.
#pragma once

#include <type_traits>

#include "core/filters/all.h"
#include "core/kernels/outputs.h"

namespace gpufilter {

/// The stored values of a window's valid cells.
struct StoredMoments {
  double n = 0;
  double sum = 0;
  double mean = 0;
  double variance = 0;
};

/// For a formula of sums or of moments. `centre` is a stored value, `lead` above the mean.
template <class Type>
GPUFILTER_HD double from_moments(const Type& formula, const StoredMoments& window, double centre,
                                 double lead, const Scaling& scaling) {
  if constexpr (Type::kMeasure == Measure::sums) {
    return formula(Sums<double>{window.n, window.sum, centre, window.n == 0, scaling});
  } else {
    const Moments stored{window.n, window.mean, window.variance, centre, lead};
    return window.n == 0 ? kMissing<double> : formula(stored.unscaled(scaling));
  }
}

template <class Type, class Real>
GPUFILTER_HD Real centre_for(const Sink& sink, int x, int y) {
  if constexpr (kNeedsCentre<Type>) return sink.centre.raw_inside<Real>(x, y);
  return 0;
}

template <class Key>
GPUFILTER_HD void store_result(const Sink& sink, int x, int y, SourceValue<Key> result) {
  sink.store_key(x, y, result.key);
}

GPUFILTER_HD void store_result(const Sink& sink, int x, int y, double result) {
  sink.store(x, y, result);
}

/// For a kernel that meets values beyond the range of floats. `unfinished` is null if doubles have
/// already stored the result.
GPUFILTER_HD void give_up(int* unfinished, const Output& output, int x, int y) {
  if (unfinished == nullptr) return;
  *unfinished = 1;
  output.sink.store_invalid(x, y);
}

// These are for a cell that the nodata policy doesn't decide.

template <class Real>
GPUFILTER_HD void finish_sums(Real weight, Real sum, bool empty, const Output& output, int x,
                              int y) {
  const Sink& sink = output.sink;
  Real value = 0;
  with_formula<Measure::sums>(output.formula, [&]<class Type>(const Type& formula) {
    value = formula(Sums<Real>{weight, sum, centre_for<Type, Real>(sink, x, y), empty,
                               sink.centre.codec.scaling});
  });
  sink.store(x, y, value);
}

/// `lead(centre)` gives how far the centre's stored value lies above the mean.
template <class Lead>
GPUFILTER_HD void finish_moments(const StoredMoments& window, const Lead& lead,
                                 const Output& output, int x, int y) {
  const Sink& sink = output.sink;
  double value = 0;
  with_formula<Measure::sums, Measure::moments>(
      output.formula, [&]<class Type>(const Type& formula) {
        const double centre = centre_for<Type, double>(sink, x, y);
        value = from_moments(formula, window, centre, kNeedsCentre<Type> ? lead(centre) : 0,
                             sink.centre.codec.scaling);
      });
  sink.store(x, y, value);
}

template <class Use>
GPUFILTER_HD void with_extremes_formula(const Formula& formula, const Use& use) {
  with_formula<Measure::least, Measure::greatest, Measure::extremes>(formula, use);
}

template <class Key>
GPUFILTER_HD void finish_extremes(Key least, Key greatest, const Output& output, int x, int y) {
  const Sink& sink = output.sink;
  Difference<Key> found{};
  bool subtracts = false;
  with_extremes_formula(output.formula, [&]<class Type>(const Type& formula) {
    Extremes<Key> window{least, greatest};
    if constexpr (kNeedsCentre<Type>) {
      window.centre = sink.centre.codec.key(sink.centre.template inside<Key>(x, y).bits);
    }
    const auto result = formula(window);
    found.key = result.key;
    if constexpr (std::is_same_v<decltype(result), const Difference<Key>>) {
      found.minus = result.minus;
      subtracts = true;
    }
  });
  subtracts ? sink.store_difference(x, y, found.key, found.minus) : sink.store_key(x, y, found.key);
}

}  // namespace gpufilter
