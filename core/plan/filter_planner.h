// What a filter's `plan` function is given: its options, and the means to add its passes.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/filters/all.h"
#include "core/filters/result_encoding.h"
#include "core/plan/planner.h"

namespace gpufilter {

/// Passes have the filter's window and policies, and its input for their centres.
class FilterPlanner {
 public:
  FilterPlanner(Planner& planner, Filter filter, PlaneId input, std::vector<PlaneId> others = {})
      : planner_(planner), filter_(std::move(filter)), input_(input), others_(std::move(others)) {}

  [[nodiscard]] double number(const OwnOption& option) const {
    return filter_.numbers.at(std::string(option.key));
  }
  /// For an optional one.
  [[nodiscard]] std::optional<double> given(const OwnOption& option) const;
  [[nodiscard]] double gain() const { return filter_.gain; }
  [[nodiscard]] const Window& window() const { return filter_.window; }

  [[nodiscard]] NodataPolicy nodata() const { return filter_.nodata; }
  [[nodiscard]] PlaneId input() const { return input_; }
  /// As Planner::apply was given them.
  [[nodiscard]] const std::vector<PlaneId>& others() const { return others_; }
  [[nodiscard]] Encoding encoding(PlaneId plane) const { return planner_.encoding(plane); }
  [[nodiscard]] Encoding encoding() const { return encoding(input_); }

  /// Throws Error, with the filter's name before the reason.
  [[noreturn]] void refuse(const std::string& reason) const;

  /// The filter's result, from a formula.
  template <HasFormula Type>
  PlaneId pass(const Type& formula, const PassOptions& options = {}) {
    Pass pass = pass_for(Type::kMeasure, options);
    if constexpr (requires { formula.needs_doubles(); }) pass.in_floats = !formula.needs_doubles();
    return add(std::move(pass), options, formula_of(formula));
  }

  /// The filter's result, from the formula at that place in a list for Measure::pairs.
  template <HasFormula... Types>
  PlaneId pairs(FilterList<Types...> /*list*/, double place, const Pairing& pairing) {
    Pass pass = pass_for(Measure::pairs, {});
    pass.pairing = pairing;
    return add(std::move(pass), {},
               std::array{formula_of(Types{})...}.at(static_cast<size_t>(place)));
  }

  /// The filter's result, from a formula of one cell of each plane. The passes that made those have
  /// applied the nodata policy, but for keeping the valid cells under `holes`.
  template <HasFormula Type>
  PlaneId pointwise(const Type& formula, const std::vector<PlaneId>& planes) {
    const bool keeps = nodata() == NodataPolicy::holes;
    return pass(formula, one_cell_of(planes, keeps ? NodataPolicy::holes : NodataPolicy::fill));
  }

  /// The filter's result, which is a percentile.
  PlaneId percentile(double q) {
    Pass pass = pass_for(Measure::percentile, {});
    pass.q = q;
    return add(std::move(pass), {}, {});
  }

  /// The filter's result, from its expression.
  PlaneId expression();

  /// A plane of floats for later passes, as wide as the filter needs them. Its centres are those of
  /// the plane that it goes over, and unless the options say otherwise its policy is `ignore`.
  template <HasFormula Type>
  PlaneId working_plane(const Type& formula, const PassOptions& options, int part = 0) {
    Formula arithmetic = formula_of(formula);
    arithmetic.part = part;
    return add_working_plane(pass_for(Type::kMeasure, options), options, arithmetic);
  }

  /// A working plane from one cell of each plane. It is invalid only where the formula gives NaN.
  template <HasFormula Type>
  PlaneId pointwise_plane(const Type& formula, const std::vector<PlaneId>& planes, int part = 0) {
    return working_plane(formula, one_cell_of(planes, NodataPolicy::fill), part);
  }

  /// A plane with 1 where the input is one of the filter's classes, and 0 at its other valid cells.
  PlaneId members();

  /// The same filter on other inputs. Its result is a working plane.
  [[nodiscard]] FilterPlanner on(PlaneId input, std::vector<PlaneId> others = {}) const;

  /// A plane for a later pass to go over: what the formula's own filter would give.
  template <HasFormula Type>
  PlaneId first_pass(const Type& formula) {
    Filter first = for_later_pass();
    first.info = &find_filter(Type::kDeclared.name.value);
    return FilterPlanner(planner_, std::move(first), input_).pass(formula);
  }

 private:
  [[nodiscard]] static PassOptions one_cell_of(const std::vector<PlaneId>& planes,
                                               NodataPolicy policy);
  [[nodiscard]] Filter for_later_pass() const;
  [[nodiscard]] bool inputs_fit_floats() const;
  [[nodiscard]] DataType working_type() const;
  [[nodiscard]] Pass pass_for(Measure measure, const PassOptions& options) const;
  PlaneId add(Pass pass, const PassOptions& options, const Formula& formula);
  PlaneId add_working_plane(Pass pass, const PassOptions& options, const Formula& formula);

  Planner& planner_;
  Filter filter_;
  PlaneId input_;
  std::vector<PlaneId> others_;
};

}  // namespace gpufilter
