// The cells around a centre that a filter looks at.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace gpufilter {

/// Half-axes in cells. They differ, and have fractions, when they come from a ground distance.
struct Ellipse {
  double x = 0;
  double y = 0;

  /// Written without division, so that it is exact for whole radii.
  [[nodiscard]] bool holds(int dx, int dy) const {
    const double across = dx * y;
    const double down = dy * x;
    const double bound = x * y;
    return bound > 0 ? across * across + down * down <= bound * bound : dx == 0 && dy == 0;
  }

  bool operator==(const Ellipse&) const = default;
};

enum class Shape : uint8_t { square, circle, annulus, kernel };

struct Window {
  int width = 3;   ///< odd
  int height = 3;  ///< odd
  Shape shape = Shape::square;
  Ellipse outer;                ///< circle, annulus and rays
  Ellipse inner;                ///< annulus and rays
  std::vector<double> weights;  ///< kernel: width * height of them, top row first

  [[nodiscard]] static Window one_cell() { return {.width = 1, .height = 1}; }

  [[nodiscard]] int radius_x() const { return width / 2; }
  [[nodiscard]] int radius_y() const { return height / 2; }

  /// The weight at an offset within the window's bounds. Cells of weight 0 don't belong.
  [[nodiscard]] double weight(int dx, int dy) const {
    switch (shape) {
      case Shape::square:
        return 1;
      case Shape::circle:
        return outer.holds(dx, dy) ? 1 : 0;
      case Shape::annulus:
        return outer.holds(dx, dy) && !inner.holds(dx, dy) ? 1 : 0;
      case Shape::kernel:
        break;
    }
    return weights[static_cast<size_t>(dy + radius_y()) * width + (dx + radius_x())];
  }

  [[nodiscard]] bool holds(int dx, int dy) const { return weight(dx, dy) != 0; }
  bool operator==(const Window&) const = default;
};

}  // namespace gpufilter
