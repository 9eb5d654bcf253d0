// Turns the options size, radius, shape, inner, kernel and sigma into a Window.
#include "core/text/window_options.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "core/system/error.h"
#include "core/text/text.h"

namespace gpufilter {
namespace {

Shape shape_of(const OptionValues& values) {
  const auto* shape = find_value<std::string>(values, "shape");
  if (shape == nullptr || *shape == "square") return Shape::square;
  return *shape == "circle" ? Shape::circle : Shape::annulus;
}

std::string as_given(const OptionValues& values, const std::string& key) {
  return key + "=" + format_value(values.at(key));
}

/// Geotransforms carry rounding noise, and 90 m over cells of 30.0000001 m must still be 3 cells.
double snapped(double cells) {
  const double whole = std::round(cells);
  return std::abs(cells - whole) <= 1e-6 * whole ? whole : cells;
}

Ellipse in_cells(const OptionValues& values, const std::string& key, std::optional<CellSize> cell) {
  const auto& distance = std::get<Distance>(values.at(key));
  if (!distance.metres) return {distance.length, distance.length};
  if (!cell || !(cell->x > 0 && cell->y > 0) || !std::isfinite(cell->x * cell->y)) {
    throw Error(as_given(values, key) +
                " is a ground distance, which needs a raster with a geotransform in a projected "
                "CRS; reproject the raster, or give " +
                key + " in cells");
  }
  return {snapped(distance.plain() / cell->x), snapped(distance.plain() / cell->y)};
}

struct Reach {
  Ellipse radius;
  std::string option;  ///< that it came from, for messages
};

Reach reach_of(const FilterInfo& info, const OptionValues& values, std::optional<CellSize> cell) {
  if (const auto* size = find_value<Size>(values, "size")) {
    // Half a cell, not 0, for a side of 1: an ellipse with no height would hold only its centre.
    const auto half = [](int64_t side) { return std::max(0.5, static_cast<double>(side - 1) / 2); };
    return {{half(size->width), half(size->height)}, as_given(values, "size")};
  }
  if (const auto* given = find_value<Distance>(values, "radius")) {
    const Ellipse radius = in_cells(values, "radius", cell);
    if (given->length > 0 && std::max(radius.x, radius.y) < 1) {
      throw Error(as_given(values, "radius") +
                  " is less than one cell, so the window would hold only its centre");
    }
    return {radius, as_given(values, "radius")};
  }
  if (const auto* sigma = find_value<double>(values, "sigma")) {
    const double radius = std::ceil(3 * *sigma);
    return {{radius, radius}, as_given(values, "sigma")};
  }
  const double radius = info.option("sigma") != nullptr ? 3 : 1;
  return {{radius, radius}, "the default size"};
}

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

bool adds_up_to_zero(const Kernel& kernel) {
  double sum = 0;
  double magnitude = 0;
  for (const double weight : kernel.weights) {
    sum += weight;
    magnitude += std::abs(weight);
  }
  return std::abs(sum) <= 1e-12 * magnitude;
}

int64_t count_inside(const Ellipse& ellipse, const Window& window) {
  int64_t count = 0;
  int reach = window.radius_x();
  for (int dy = 0; dy <= window.radius_y(); ++dy) {
    while (reach >= 0 && !(ellipse.holds(reach, dy) && window.outer.holds(reach, dy))) --reach;
    if (reach < 0) break;
    count += int64_t{2 * reach + 1} * (dy == 0 ? 1 : 2);
  }
  return count;
}

}  // namespace

void check_window_options(const FilterInfo& info, const OptionValues& values) {
  std::vector<std::string> extents;
  for (const char* key : {"size", "radius", "kernel"}) {
    if (values.contains(key)) extents.emplace_back(key);
  }
  if (extents.size() > 1) {
    throw Error(list_words(extents, "and") + " each set the window; give only one of them");
  }

  const Shape shape = shape_of(values);
  const auto* kernel = find_value<Kernel>(values, "kernel");
  if (kernel != nullptr && shape != Shape::square) {
    throw Error("kernel and shape each set the window's shape; give only one of them");
  }
  if (kernel != nullptr && info.normalises() && adds_up_to_zero(*kernel)) {
    throw Error("kernel weights add up to zero, and a mean divides by their sum; use convolve");
  }

  const auto* radius = find_value<Distance>(values, "radius");
  const auto* inner = find_value<Distance>(values, "inner");
  if (shape == Shape::annulus && inner == nullptr) {
    throw Error("shape=annulus needs inner, the radius of its hole, such as inner=1");
  }
  if (shape != Shape::annulus && inner != nullptr) throw Error("inner needs shape=annulus");
  if (radius == nullptr) return;
  if (inner != nullptr && inner->metres == radius->metres && inner->plain() >= radius->plain()) {
    throw Error(as_given(values, "inner") + " must be less than " + as_given(values, "radius"));
  }
  if (shape == Shape::square && !radius->metres && radius->length != std::floor(radius->length)) {
    throw Error("radius must be a whole number of cells for a square window, not " +
                quote(format_value(*radius)));
  }
}

Window make_window(const FilterInfo& info, const OptionValues& values,
                   std::optional<CellSize> cell) {
  if (const std::span<const double> fixed = info.window.fixed; !fixed.empty()) {
    return kernel_window({3, 3, {fixed.begin(), fixed.end()}}, true);
  }
  if (const auto* kernel = find_value<Kernel>(values, "kernel")) {
    return kernel_window(*kernel, info.weighted());
  }

  Window window{.shape = shape_of(values)};
  const auto [radius, option] = reach_of(info, values, cell);
  const double width = 2 * std::floor(radius.x) + 1;
  const double height = 2 * std::floor(radius.y) + 1;
  const int limit = info.window.max_side;
  if (std::max(width, height) > limit) {
    throw Error(option + " gives a window of " + format_number(width) + "x" +
                format_number(height) + " cells, past the limit of " + std::to_string(limit) +
                " a side");
  }
  window.width = static_cast<int>(width);
  window.height = static_cast<int>(height);
  if (window.shape != Shape::square) window.outer = radius;
  if (window.shape == Shape::annulus) {
    window.inner = in_cells(values, "inner", cell);
    if (std::min(window.inner.x, window.inner.y) > limit || count_cells(window) == 0) {
      throw Error(as_given(values, "inner") + " leaves no cell in the annulus of " + option +
                  "; make inner smaller or the window larger");
    }
  }
  return window;
}

int64_t count_cells(const Window& window) {
  switch (window.shape) {
    case Shape::square:
      return int64_t{window.width} * window.height;
    case Shape::circle:
      return count_inside(window.outer, window);
    case Shape::annulus:
      return count_inside(window.outer, window) - count_inside(window.inner, window);
    case Shape::kernel:
      break;
  }
  return std::ranges::count_if(window.weights, [](double weight) { return weight != 0; });
}

}  // namespace gpufilter
