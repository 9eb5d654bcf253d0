// What a filter's `plan` function is given: its options, and the means to add its passes.
#pragma once

#include <algorithm>
#include <string>

#include "core/filters/all.h"
#include "core/filters/result_encoding.h"
#include "core/plan/planner.h"

namespace gpufilter {

/// Passes have the filter's window and policies, and its input for their centres.
class FilterPlanner {
 public:
  FilterPlanner(Planner& planner, const Filter& filter, PlaneId input)
      : planner_(planner), filter_(filter), input_(input) {}

  [[nodiscard]] double number(const NumberOption& option) const {
    return filter_.numbers.at(std::string(option.key));
  }
  [[nodiscard]] double gain() const { return filter_.gain; }

  /// The filter's result, from a formula.
  template <HasFormula Type>
  PlaneId pass(const Type& formula, const PassOptions& options = {}) {
    Pass pass = usual_pass(Type::kMeasure);
    pass.missing_is_centre = options.missing_is_centre;
    if (options.mirrored) std::ranges::reverse(pass.window.weights);
    if constexpr (requires { formula.needs_doubles(); }) pass.in_floats = !formula.needs_doubles();
    return add(std::move(pass), options.over < 0 ? input_ : options.over, formula_of(formula));
  }

  /// The filter's result, which is a percentile.
  PlaneId percentile(double q) {
    Pass pass = usual_pass(Measure::percentile);
    pass.q = q;
    return add(std::move(pass), input_, {});
  }

  /// A plane for a later pass to go over: what the formula's own filter would give.
  template <HasFormula Type>
  PlaneId first_pass(const Type& formula) {
    Filter first = filter_;
    first.info = &find_filter(Type::kDeclared.name.value);
    first.type.reset();
    // The later pass needs a result at every cell, and is the one to keep the valid centres.
    if (first.nodata == NodataPolicy::holes) first.nodata = NodataPolicy::fill;
    return FilterPlanner(planner_, first, input_).pass(formula);
  }

 private:
  [[nodiscard]] Pass usual_pass(Measure measure) const {
    return {{filter_.window, filter_.sigma, false, filter_.nodata, filter_.edge}, measure};
  }

  PlaneId add(Pass pass, PlaneId over, const Formula& formula) {
    const Encoding result = result_encoding(filter_, planner_.encoding(input_));
    const bool counts = filter_.info->result == Quantity::count;
    pass.in_floats = pass.in_floats && (counts || fits_float32(result.type));
    // A mean divides by its valid cells' weights, which can cancel if they differ in sign.
    const auto has = [&](double sign) {
      return std::ranges::any_of(pass.window.weights,
                                 [&](double weight) { return weight * sign > 0; });
    };
    if (filter_.info->normalises() && has(1) && has(-1)) pass.in_floats = false;
    return planner_.add(
        std::move(pass), over, input_,
        {.formula = formula, .empty_window_is_valid = filter_.info->empty_window_is_valid}, result);
  }

  Planner& planner_;
  const Filter& filter_;
  PlaneId input_;
};

}  // namespace gpufilter
