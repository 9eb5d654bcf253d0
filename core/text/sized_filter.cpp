#include "core/text/sized_filter.h"

#include <algorithm>
#include <climits>
#include <cmath>
#include <format>
#include <numbers>

#include "core/system/error.h"
#include "core/text/expression_option.h"
#include "core/text/text.h"
#include "core/text/window_options.h"

namespace gpufilter {
namespace {

Window kernel_window(const Kernel& kernel, bool weighted) {
  Window window{.width = kernel.width,
                .height = kernel.height,
                .shape = Shape::kernel,
                .weights = kernel.weights};
  if (!weighted) {
    for (double& weight : window.weights) weight = weight != 0 ? 1 : 0;
  }
  return window;
}

std::optional<Length> length_of(const FilterInfo& info, const OptionValues& values,
                                std::string_view key) {
  const Distance* given = find_value<Distance>(values, key);
  if (given != nullptr) {
    return Length{{given->plain(), given->plain()},
                  given->metres ? Length::Unit::metres : Length::Unit::cells};
  }
  const OptionInfo* option = info.option(key);
  const auto cells = option != nullptr ? parse_number(option->default_value) : std::nullopt;
  return cells ? std::optional(Length{{*cells, *cells}}) : std::nullopt;
}

Sizing sizing_of(const FilterInfo& info, const OptionValues& values) {
  const WindowRule& rule = info.window;
  const bool has_rays = rule.rays != RayRule::Kind::none;
  Sizing sizing{.form = {.shape = has_rays ? Shape::circle : shape_of(values)},
                .radius = length_of(info, values, "radius"),
                .inner = length_of(info, values, "inner").value_or(Length{}),
                .gaussian = rule.weights == Weights::gaussian,
                .sigma = length_of(info, values, "sigma"),
                .rounds = has_rays};
  const bool round = sizing.form.shape != Shape::square && rule.max_round_side > 0;
  sizing.max_side = round ? rule.max_round_side : rule.max_side;
  if (rule.rays == RayRule::Kind::short_compass && sizing.radius &&
      sizing.radius->unit == Length::Unit::cells) {
    sizing.radius->unit = Length::Unit::rows;
  }

  const auto set_size = [&](Size size) {
    // Half a cell, not 0, for a side of 1: an ellipse with no height would hold only its centre.
    const auto half = [](int64_t side) { return std::max(0.5, static_cast<double>(side - 1) / 2); };
    sizing.radius = Length{{half(size.width), half(size.height)}};
  };
  if (!rule.fixed.empty()) {
    sizing.form = kernel_window({3, 3, {rule.fixed.begin(), rule.fixed.end()}}, true);
  } else if (const auto* kernel = find_value<Kernel>(values, "kernel")) {
    sizing.form = kernel_window(*kernel, info.weighted());
  } else if (const auto* size = find_value<Size>(values, "size")) {
    set_size(*size);
  } else if (!sizing.radius && sizing.gaussian) {
    sizing.sigma = sizing.sigma.value_or(Length{{1, 1}});
  } else if (!sizing.radius) {
    const int64_t side = parse_integer(rule.default_extent).value_or(0);
    set_size({side, side});
  }
  return sizing;
}

/// The option that decides how far the window reaches, for messages.
std::string extent_given(const OptionValues& values) {
  for (const char* key : {"size", "radius", "sigma"}) {
    if (values.contains(key)) return as_given(values, key);
  }
  return "the default size";
}

void check_ground(const FilterInfo& info, const OptionValues& values, const Ground& ground) {
  const std::string key = key_in_metres(values);
  const bool in_metres = !key.empty();
  const bool measures = measures_ground(info, values);
  if (!in_metres && !measures) return;

  const auto refuse = [&](const std::string& needed, const std::string& remedy) {
    if (!in_metres) throw Error("this filter needs " + needed + "; " + remedy);
    throw Error(as_given(values, key) + " is a ground distance, which needs " + needed + "; " +
                remedy + (measures ? "" : ", or give " + key + " in cells"));
  };
  const Steps& steps = ground.steps;
  if (ground.kind == Ground::Kind::unplaced) {
    refuse("a geotransform, and the raster has only GCPs, RPCs or geolocation arrays",
           "warp it to a grid with gdalwarp");
  }
  if (in_metres && ground.kind == Ground::Kind::unitless) {
    refuse("a raster with a geotransform and a CRS", "assign them");
  }
  if (!std::isnormal(steps.area()) || !std::isfinite(ground.top)) {
    refuse("cells of a finite size other than 0", "correct the geotransform");
  }
  if (ground.varies() && (steps.column_north != 0 || steps.row_east != 0)) {
    refuse("rows that run along parallels, and this grid of longitude and latitude is rotated",
           "reproject it with gdalwarp");
  }
  // A grid whose outermost centres lie on the poles overhangs them by half a cell.
  const double middle = ground.top + steps.row_north * static_cast<double>(ground.rows) / 2;
  if (ground.varies() && std::abs(middle) > std::numbers::pi / 2 + std::abs(steps.row_north)) {
    refuse("latitudes within 90 degrees, and the raster lies beyond them", "correct its CRS");
  }
}

/// Returns whether the window has to be cut in some rows.
bool check_limit(const Sizing& sizing, const OptionValues& values, const Ground& ground,
                 const std::string& reason) {
  if (sizing.form.shape == Shape::kernel) return false;
  // Windows widen towards the poles. One that is too wide even this far from them is a mistake.
  constexpr double kNotPolar = std::numbers::pi / 3;
  const double lowest = std::abs(ground.latitude(ground.row_nearest_equator()));
  const double highest =
      std::max(std::abs(ground.latitude(0)), std::abs(ground.latitude(ground.rows - 1)));
  const Ellipse least = sizing.sides(ground.at_latitude(std::min(lowest, kNotPolar)).size());
  if (least.x > sizing.max_width() || least.y > sizing.max_side) {
    throw Error(extent_given(values) + " gives a window of " + format_number(least.x) + "x" +
                format_number(least.y) + " cells, past the limit of " +
                std::to_string(sizing.max_side) + " a side" + reason +
                (sizing.rounds ? ", or a radius of " + std::to_string(sizing.max_side / 2) : ""));
  }

  const CellSize narrowest = ground.at_latitude(highest).size();
  const auto* radius = find_value<Distance>(values, "radius");
  const Ellipse reach = sizing.reach(narrowest);
  if (radius != nullptr && radius->length > 0 && std::max(reach.x, reach.y) < 1) {
    throw Error(as_given(values, "radius") +
                " is less than one cell, so the window would hold only its centre");
  }
  return sizing.sides(narrowest).x > sizing.max_width();
}

void check_annulus(const Sizing& sizing, const OptionValues& values, const Ground& ground) {
  // Only a ring that is less than a cell thick may pass between the cells, and that in any row.
  int outer = INT_MAX;
  double inner = 0;
  for (const int64_t row : ground.extreme_rows(0, ground.rows - 1)) {
    const Window window = sizing.window(ground.at_row(row).size());
    outer = std::min(outer, window.radius_y());
    inner = std::max(inner, window.inner.y);
  }
  for (int64_t row = 0; outer <= inner && row < (sizing.on_ground() ? ground.rows : 1); ++row) {
    const Window window = sizing.window(ground.at_row(row).size());
    if (std::min(window.inner.x, window.inner.y) > sizing.max_side || count_cells(window) == 0) {
      throw Error(as_given(values, "inner") + " leaves no cell in the annulus of " +
                  extent_given(values) + "; make inner smaller or the window larger");
    }
  }
}

/// Throws Error if the window could never have a result, on cells of that size.
void check_usable(const FilterInfo& info, const Sizing& sizing, const OptionValues& values,
                  CellSize cell) {
  const WindowRule& rule = info.window;
  if (rule.min_side == 1 && rule.rays == RayRule::Kind::none) return;
  const Window window = sizing.window(cell);
  const auto refuse = [&](const std::string& reason) {
    const bool in_metres = !key_in_metres(values).empty();
    throw Error(
        reason +
        (in_metres ? std::format(" (the cells measure {:.4g} by {:.4g} m)", cell.x, cell.y) : ""));
  };
  if (std::min(window.width, window.height) < rule.min_side ||
      count_cells(window) < rule.fitted_terms) {
    const bool fits = rule.fitted_terms > 0;
    refuse(std::format("{0} gives too small a window{1}; it must span {2} rows and {2} columns{3}",
                       values.contains("kernel") ? "kernel" : extent_given(values),
                       fits ? " to fit a surface to" : "", rule.min_side,
                       fits ? std::format(", and hold {} cells", rule.fitted_terms) : ""));
  }

  const Rays rays = trace_rays({rule.rays}, window);
  if (rays.ends.empty()) return;
  const bool lacks_one =
      rays.ends.front() == 0 || std::ranges::adjacent_find(rays.ends) != rays.ends.end();
  if (rule.rays == RayRule::Kind::compass && lacks_one) {
    refuse(extent_given(values) + " must reach a cell's diagonal neighbours, as radius=2 does");
  }
  if (rays.cells.empty()) {
    refuse("no cell lies between inner and radius; make radius larger or inner smaller");
  }
}

}  // namespace

Filter sized_filter(const FilterInfo& info, const OptionValues& values, const Ground& ground) {
  check_ground(info, values, ground);
  Sizing sizing = sizing_of(info, values);
  const auto expression = expression_in(values, ground);
  const std::string reason = expression ? reason_for_small_window(*expression) : "";
  if (!reason.empty()) sizing.max_side = kSmallWindow.max_side;
  const CellSize cell = ground.at_row(ground.rows / 2).size();
  Filter filter{
      .info = &info, .is_cut = check_limit(sizing, values, ground, reason), .ground = ground};
  if (sizing.form.shape == Shape::annulus) check_annulus(sizing, values, ground);
  for (const int64_t row : ground.extreme_rows(0, ground.rows - 1)) {
    check_usable(info, sizing, values, ground.at_row(row).size());
    if (expression) check_cost(*expression, sizing.window(ground.at_row(row).size()));
  }
  filter.window = sizing.window(cell);
  filter.sigma = sizing.sigma_for(filter.window, cell);
  if (ground.varies() && sizing.on_ground()) filter.by_row = sizing;
  return filter;
}

}  // namespace gpufilter
