// Every filter, and the way from a Formula back to the type that it was made from.
#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <type_traits>

#include "core/filters/classes.h"
#include "core/filters/convolution.h"
#include "core/filters/formula.h"
#include "core/filters/horizons.h"
#include "core/filters/morphology.h"
#include "core/filters/outliers.h"
#include "core/filters/quegan.h"
#include "core/filters/rank.h"
#include "core/filters/refined_speckle.h"
#include "core/filters/repair.h"
#include "core/filters/smoothing.h"
#include "core/filters/speckle.h"
#include "core/filters/statistics.h"
#include "core/filters/surface.h"
#include "core/filters/texture.h"
#include "core/filters/two_inputs.h"
#include "core/kernels/formula.h"

namespace gpufilter {

namespace filters {

/// For the planner's own use.
struct Unchanged {
  static constexpr Measure kMeasure = Measure::visits;
  static constexpr int kPlanes = 1;

  template <class Real>
  GPUFILTER_HD Real operator()(const std::array<Real, kPlanes>& cell) const {
    return cell[0];
  }
};

/// In the order in which to show them.
inline constexpr auto kAllFilters = kRankFilters + kOutlierFilters + kClassFilters +
                                    kStatisticsFilters + FilterList<Correlation, Texture>{} +
                                    kSmoothingFilters + FilterList<Guided>{} + kConvolutionFilters +
                                    kMorphologyFilters + kSpeckleFilters + kRefinedSpeckleFilters +
                                    FilterList<Quegan>{} + kSurfaceFilters + kHorizonFilters +
                                    kRepairFilters + FilterList<OwnFormula>{};

/// The formulas that are only steps of those.
inline constexpr auto kAllSteps = kClassSteps + kTextureMeasures + kTwoInputSteps +
                                  kIntensitySteps + kRefinedSpeckleSteps +
                                  FilterList<AddDate, Unchanged>{} + kSurfaceSteps + kRepairSteps;

}  // namespace filters

using AllFilters = std::remove_const_t<decltype(filters::kAllFilters)>;
using AllFormulas = decltype(filters::kAllFilters + filters::kAllSteps);

template <HasFormula Type>
Formula formula_of(const Type& object) {
  static_assert(std::is_trivially_copyable_v<Type> && sizeof object <= sizeof(Formula::members));
  Formula formula;
  formula.type = []<class... Filters>(FilterList<Filters...> /*all*/) {
    static_assert((std::is_same_v<Type, Filters> || ...), "add the filter to its family's list");
    constexpr std::array kIsIt{std::is_same_v<Type, Filters>...};
    return static_cast<int>(std::ranges::find(kIsIt, true) - kIsIt.begin());
  }(AllFormulas{});
  if constexpr (!std::is_empty_v<Type>) std::memcpy(&formula.members, &object, sizeof object);
  return formula;
}

namespace detail {

template <class Type, Measure... Measures>
concept NeedsOneOf = ((Type::kMeasure == Measures) || ...);

template <int Place, Measure... Measures, class Use, class First, class... Rest>
GPUFILTER_HD void visit_from(const Formula& formula, const Use& use,
                             FilterList<First, Rest...> /*left*/) {
  if constexpr (NeedsOneOf<First, Measures...>) {
    // The last candidate needs no test, which leaves the compiler no path without a result.
    if (!(NeedsOneOf<Rest, Measures...> || ...) || formula.type == Place) {
      return use(formula.as<First>());
    }
  }
  if constexpr (sizeof...(Rest) > 0) {
    visit_from<Place + 1, Measures...>(formula, use, FilterList<Rest...>{});
  }
}

}  // namespace detail

/// Calls `use` with the object that `formula` was made from, whose kMeasure is one of `Measures`.
/// So a kernel is compiled with the arithmetic of every filter that it can serve.
template <Measure... Measures, class Use>
GPUFILTER_HD void with_formula(const Formula& formula, const Use& use) {
  detail::visit_from<0, Measures...>(formula, use, AllFormulas{});
}

/// The same for a `use` that a GPU can't run, which nvcc would refuse there.
template <Measure... Measures, class Use>
void with_formula_on_host(const Formula& formula, const Use& use) {
  [&]<class... Filters>(FilterList<Filters...> /*all*/) {
    int place = 0;
    const auto offer = [&]<class Type>(std::type_identity<Type> /*type*/) {
      if constexpr (detail::NeedsOneOf<Type, Measures...>) {
        if (formula.type == place) use(formula.as<Type>());
      }
      ++place;
    };
    (offer(std::type_identity<Filters>{}), ...);
  }(AllFormulas{});
}

}  // namespace gpufilter
