#include "core/plan/filter_planner.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/plan/expression_planner.h"
#include "core/system/error.h"

namespace gpufilter {
namespace {

/// Those of the cells that stand for the unscaled values.
std::vector<KeyRange> keys_of(const std::vector<double>& values, const Codec& codec) {
  std::set<uint64_t> keys;
  for (const double value : values) {
    const double stored = codec.scaling.undo(value);
    const uint64_t cell = codec.nearest(stored);
    const double miss = std::abs(codec.raw<double>(cell) - stored);
    // A scale may have been a Float32.
    const double slack =
        codec.scaling.applies ? std::clamp(1e-6 * std::abs(stored), 1e-6, 0.01) : 1e-6;
    if (codec.floating ? std::isfinite(miss) : miss <= slack) keys.insert(codec.key(cell));
  }
  std::vector<KeyRange> ranges;
  for (const uint64_t key : keys) {
    if (ranges.empty() || key - ranges.back().first > ranges.back().span + 1)
      ranges.push_back({key});
    ranges.back().span = key - ranges.back().first;
  }
  return ranges;
}

}  // namespace

std::optional<double> FilterPlanner::given(const OwnOption& option) const {
  return filter_.numbers.contains(option.key) ? std::optional(number(option)) : std::nullopt;
}

void FilterPlanner::refuse(const std::string& reason) const {
  throw Error(filter_.info->name + ": " + reason);
}

PlaneId FilterPlanner::expression() { return plan_expression(planner_, filter_, input_, others_); }

PlaneId FilterPlanner::members() {
  Pass pass = Pass::pointwise();
  pass.measure = Measure::member;
  pass.members = keys_of(filter_.classes, make_codec(encoding()));
  Encoding marks{.type = DataType::uint8};
  if (encoding().may_be_invalid()) marks.nodata = kInvalidMember;
  return planner_.add(std::move(pass), input_, input_, {}, marks);
}

FilterPlanner FilterPlanner::on(PlaneId input, std::vector<PlaneId> others) const {
  Filter inner = for_later_pass();
  inner.type = working_type();
  return {planner_, std::move(inner), input, std::move(others)};
}

PassOptions FilterPlanner::one_cell_of(const std::vector<PlaneId>& planes, NodataPolicy policy) {
  return {.over = planes.front(),
          .beside = {planes.begin() + 1, planes.end()},
          .window = Window::one_cell(),
          .nodata = policy};
}

Filter FilterPlanner::for_later_pass() const {
  Filter first = filter_;
  first.type.reset();
  // The later pass needs a result at every cell, and is the one to keep the valid centres.
  if (first.nodata == NodataPolicy::holes) first.nodata = NodataPolicy::fill;
  return first;
}

bool FilterPlanner::inputs_fit_floats() const {
  const auto fits = [&](PlaneId plane) { return fits_float32(encoding(plane).type); };
  return fits(input_) && std::ranges::all_of(others_, fits);
}

DataType FilterPlanner::working_type() const {
  const bool floats =
      inputs_fit_floats() && fits_float32(result_encoding(filter_, encoding()).type);
  return floats ? DataType::float32 : DataType::float64;
}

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
  if (options.own_centres && pass.nodata == NodataPolicy::holes) {
    // The cells to keep are still the input's.
    PassOptions everywhere = options;
    everywhere.nodata = NodataPolicy::fill;
    return pointwise(filters::Unchanged{},
                     {add_working_plane(std::move(pass), everywhere, formula)});
  }
  const Encoding result = result_encoding(filter_, encoding());
  const bool counts = filter_.info->result == Quantity::count;
  pass.in_floats = pass.in_floats && inputs_fit_floats() && (counts || fits_float32(result.type));
  // A mean divides by its valid cells' weights, which can cancel if they differ in sign.
  const auto has = [&](double sign) {
    return std::ranges::any_of(pass.window.weights,
                               [&](double weight) { return weight * sign > 0; });
  };
  if (filter_.info->normalises() && has(1) && has(-1)) pass.in_floats = false;
  const PlaneId over = options.over < 0 ? input_ : options.over;
  return planner_.add(
      std::move(pass), over, options.own_centres ? over : input_,
      {.formula = formula, .empty_window_is_valid = filter_.info->empty_window_is_valid}, result,
      options.beside);
}

PlaneId FilterPlanner::add_working_plane(Pass pass, const PassOptions& options,
                                         const Formula& formula) {
  pass.nodata = options.nodata.value_or(NodataPolicy::ignore);
  const DataType type = working_type();
  pass.in_floats = type == DataType::float32;
  const PlaneId over = options.over < 0 ? input_ : options.over;
  return planner_.add(std::move(pass), over, over, {.formula = formula},
                      {.type = type, .nodata = quiet_nan_bits(type)}, options.beside);
}

}  // namespace gpufilter
