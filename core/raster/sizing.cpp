#include "core/raster/sizing.h"

#include <algorithm>
#include <cmath>

namespace gpufilter {
namespace {

/// Geotransforms carry rounding noise, and 90 m over cells of 30.0000001 m must still be 3 cells.
double without_noise(double cells) {
  const double whole = std::round(cells);
  return std::abs(cells - whole) <= 1e-6 * whole ? whole : cells;
}

}  // namespace

Ellipse Length::in_cells(CellSize cell) const {
  if (unit == Unit::cells) return axes;
  if (unit == Unit::rows) return {without_noise(axes.x * (cell.y / cell.x)), axes.y};
  return {without_noise(axes.x / cell.x), without_noise(axes.y / cell.y)};
}

bool Sizing::on_ground() const {
  const auto varies = [](const Length& length) { return length.unit != Length::Unit::cells; };
  return varies(radius.value_or(Length{})) || varies(inner) || varies(sigma.value_or(Length{}));
}

Ellipse Sizing::reach(CellSize cell) const {
  if (radius) return radius->in_cells(cell);
  const Length one = sigma.value_or(Length{});
  const Ellipse three = Length{{3 * one.axes.x, 3 * one.axes.y}, one.unit}.in_cells(cell);
  return {std::ceil(three.x), std::ceil(three.y)};
}

Ellipse Sizing::sides(CellSize cell) const {
  const auto side = [&](double cells) {
    return 2 * (rounds ? std::round(cells) : std::floor(cells)) + 1;
  };
  const Ellipse far = reach(cell);
  return {side(far.x), side(far.y)};
}

Window Sizing::window(CellSize cell) const {
  Window sized = form;
  if (form.shape == Shape::kernel) return sized;
  const Ellipse whole = sides(cell);
  sized.width = static_cast<int>(std::min<double>(whole.x, max_width()));
  sized.height = static_cast<int>(std::min<double>(whole.y, max_side));
  if (form.shape != Shape::square) sized.outer = reach(cell);
  sized.inner = inner.in_cells(cell);
  return sized;
}

Ellipse Sizing::sigma_for(const Window& window, CellSize cell) const {
  if (!gaussian) return {};
  return sigma ? sigma->in_cells(cell) : Ellipse{window.width / 6.0, window.height / 6.0};
}

}  // namespace gpufilter
