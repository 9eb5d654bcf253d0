// Reads and checks the options size, radius, shape, inner, kernel and sigma.
#include "core/text/window_options.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "core/system/error.h"
#include "core/text/text.h"

namespace gpufilter {
namespace {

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

Shape shape_of(const OptionValues& values) {
  const auto* shape = find_value<std::string>(values, "shape");
  if (shape == nullptr || *shape == "square") return Shape::square;
  return *shape == "circle" ? Shape::circle : Shape::annulus;
}

std::string as_given(const OptionValues& values, const std::string& key) {
  return key + "=" + format_value(values.at(key));
}

std::string key_in_metres(const OptionValues& values) {
  for (const auto& [key, value] : values) {
    const auto* distance = std::get_if<Distance>(&value);
    if (distance != nullptr && distance->metres) return key;
  }
  return {};
}

void check_window_options(const FilterInfo& info, const OptionValues& values) {
  if (info.window.options == WindowOptions::radius_only) return;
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
