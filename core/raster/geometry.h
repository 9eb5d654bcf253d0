// Sizes and rectangles, in raster cells.
#pragma once

#include <algorithm>
#include <cstdint>

namespace gpufilter {

struct Size {
  int64_t width = 0;
  int64_t height = 0;

  [[nodiscard]] constexpr int64_t area() const { return width * height; }
  bool operator==(const Size&) const = default;
};

struct Rect {
  int64_t x = 0;
  int64_t y = 0;
  int64_t width = 0;
  int64_t height = 0;

  [[nodiscard]] constexpr int64_t right() const { return x + width; }
  [[nodiscard]] constexpr int64_t bottom() const { return y + height; }
  [[nodiscard]] constexpr int64_t area() const { return width * height; }
  [[nodiscard]] constexpr Size size() const { return {width, height}; }
  [[nodiscard]] constexpr bool empty() const { return width <= 0 || height <= 0; }

  [[nodiscard]] constexpr Rect grown(int64_t dx, int64_t dy) const {
    return {x - dx, y - dy, width + 2 * dx, height + 2 * dy};
  }

  [[nodiscard]] constexpr Rect clipped(const Rect& to) const {
    const int64_t left = std::max(x, to.x);
    const int64_t top = std::max(y, to.y);
    return {left, top, std::max<int64_t>(0, std::min(right(), to.right()) - left),
            std::max<int64_t>(0, std::min(bottom(), to.bottom()) - top)};
  }

  /// The bounds of this rectangle and another that is not empty.
  [[nodiscard]] constexpr Rect joined(const Rect& other) const {
    if (empty()) return other;
    const int64_t left = std::min(x, other.x);
    const int64_t top = std::min(y, other.y);
    return {left, top, std::max(right(), other.right()) - left,
            std::max(bottom(), other.bottom()) - top};
  }

  bool operator==(const Rect&) const = default;
};

template <class T>
constexpr T divide_up(T value, T divisor) {
  return (value + divisor - 1) / divisor;
}

template <class T>
constexpr T round_up(T value, T multiple) {
  return divide_up(value, multiple) * multiple;
}

/// The remainder in [0, divisor), also for negative values.
template <class T>
constexpr T floor_mod(T value, T divisor) {
  const T rest = value % divisor;
  return rest < 0 ? rest + divisor : rest;
}

[[nodiscard]] constexpr Rect whole(Size size) { return {0, 0, size.width, size.height}; }

[[nodiscard]] constexpr bool overlap(const Rect& a, const Rect& b) { return !a.clipped(b).empty(); }

[[nodiscard]] constexpr bool covers(const Rect& outer, const Rect& inner) {
  return inner.clipped(outer) == inner;
}

/// The smallest rectangle of whole grid cells that covers `rect`.
[[nodiscard]] constexpr Rect snapped(const Rect& rect, Size grid) {
  const int64_t x = rect.x / grid.width * grid.width;
  const int64_t y = rect.y / grid.height * grid.height;
  return {x, y, round_up(rect.right(), grid.width) - x, round_up(rect.bottom(), grid.height) - y};
}

/// Calls `visit` with each piece of `area`, row by row. The last pieces may be smaller.
template <class Visit>
void for_each_piece(const Rect& area, Size piece, const Visit& visit) {
  for (int64_t y = area.y; y < area.bottom(); y += piece.height) {
    for (int64_t x = area.x; x < area.right(); x += piece.width) {
      visit(Rect{x, y, piece.width, piece.height}.clipped(area));
    }
  }
}

}  // namespace gpufilter
