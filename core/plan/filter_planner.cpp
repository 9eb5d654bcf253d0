#include "core/plan/filter_planner.h"

#include <algorithm>

namespace gpufilter {

Pass FilterPlanner::pass_for(Measure measure, const PassOptions& options) const {
  Pass pass{{.window = options.window.value_or(filter_.window),
             .sigma = filter_.sigma,
             .missing_is_centre = options.missing_is_centre,
             .nodata = options.nodata.value_or(filter_.nodata),
             .edge = filter_.edge,
             .ray_rule = {filter_.info->window.rays},
             .by_row = options.window ? std::nullopt : filter_.by_row},
            measure};
  if (options.mirrored) std::ranges::reverse(pass.window.weights);
  if (pass.by_row || filter_.info->on_ground) pass.ground = filter_.ground;
  if (filter_.info->on_ground && !filter_.info->keeps_centre) {
    pass.rise = encoding().scale * number(filters::kZFactor);
  }
  if (pass.ray_rule.kind == RayRule::Kind::fan) {
    pass.ray_rule.directions = static_cast<int>(number(filters::kDirections));
  }
  return pass;
}

PlaneId FilterPlanner::add(Pass pass, const PassOptions& options, const Formula& formula) {
  const Encoding result = result_encoding(filter_, encoding());
  const bool counts = filter_.info->result == Quantity::count;
  pass.in_floats = pass.in_floats && (counts || fits_float32(result.type));
  // A mean divides by its valid cells' weights, which can cancel if they differ in sign.
  const auto has = [&](double sign) {
    return std::ranges::any_of(pass.window.weights,
                               [&](double weight) { return weight * sign > 0; });
  };
  if (filter_.info->normalises() && has(1) && has(-1)) pass.in_floats = false;
  return planner_.add(
      std::move(pass), options.over < 0 ? input_ : options.over, input_,
      {.formula = formula, .empty_window_is_valid = filter_.info->empty_window_is_valid}, result,
      options.beside);
}

PlaneId FilterPlanner::add_working_plane(Pass pass, const PassOptions& options,
                                         const Formula& formula) {
  pass.nodata = options.nodata.value_or(NodataPolicy::ignore);
  pass.in_floats =
      fits_float32(encoding().type) && fits_float32(result_encoding(filter_, encoding()).type);
  const DataType type = pass.in_floats ? DataType::float32 : DataType::float64;
  const PlaneId over = options.over < 0 ? input_ : options.over;
  return planner_.add(std::move(pass), over, over, {.formula = formula},
                      {.type = type, .nodata = quiet_nan_bits(type)}, options.beside);
}

}  // namespace gpufilter
