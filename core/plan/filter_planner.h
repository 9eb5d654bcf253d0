// What a filter's `plan` function is given: its options, and the means to add its passes.
#pragma once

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

  [[nodiscard]] double number(const OwnOption& option) const {
    return filter_.numbers.at(std::string(option.key));
  }
  [[nodiscard]] double gain() const { return filter_.gain; }

  [[nodiscard]] NodataPolicy nodata() const { return filter_.nodata; }
  [[nodiscard]] PlaneId input() const { return input_; }
  [[nodiscard]] Encoding encoding() const { return planner_.encoding(input_); }

  /// The filter's result, from a formula.
  template <HasFormula Type>
  PlaneId pass(const Type& formula, const PassOptions& options = {}) {
    Pass pass = pass_for(Type::kMeasure, options);
    if constexpr (requires { formula.needs_doubles(); }) pass.in_floats = !formula.needs_doubles();
    return add(std::move(pass), options, formula_of(formula));
  }

  /// The filter's result, which is a percentile.
  PlaneId percentile(double q) {
    Pass pass = pass_for(Measure::percentile, {});
    pass.q = q;
    return add(std::move(pass), {}, {});
  }

  /// A plane of floats for later passes, as wide as the filter needs them. Its centres are those of
  /// the plane that it goes over, and unless the options say otherwise its policy is `ignore`.
  template <HasFormula Type>
  PlaneId working_plane(const Type& formula, const PassOptions& options, int part = 0) {
    Formula arithmetic = formula_of(formula);
    arithmetic.part = part;
    return add_working_plane(pass_for(Type::kMeasure, options), options, arithmetic);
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
  [[nodiscard]] Pass pass_for(Measure measure, const PassOptions& options) const;
  PlaneId add(Pass pass, const PassOptions& options, const Formula& formula);
  PlaneId add_working_plane(Pass pass, const PassOptions& options, const Formula& formula);

  Planner& planner_;
  const Filter& filter_;
  PlaneId input_;
};

}  // namespace gpufilter
