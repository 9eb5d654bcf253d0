// Cuts work that is too large, for memory or for time, into pieces.
#pragma once

#include <utility>

#include "core/raster/geometry.h"

namespace gpufilter {

/// Two halves of a rectangle of more than one cell. The cut goes where it adds the least halo, and
/// on a multiple of 32 cells where it can.
[[nodiscard]] inline std::pair<Rect, Rect> halve(const Rect& rect, Size halo) {
  const auto cut = [](int64_t length) {
    return length > 64 ? round_up<int64_t>(length / 2, 32) : length / 2;
  };
  // A row costs something even without a halo, so rows are kept long.
  const bool across = rect.width == 1 || (rect.height > 1 && (halo.height + 4) * rect.width <=
                                                                 (halo.width + 16) * rect.height);
  if (across) {
    const int64_t height = cut(rect.height);
    return {{rect.x, rect.y, rect.width, height},
            {rect.x, rect.y + height, rect.width, rect.height - height}};
  }
  const int64_t width = cut(rect.width);
  return {{rect.x, rect.y, width, rect.height},
          {rect.x + width, rect.y, rect.width - width, rect.height}};
}

/// Offers `rect` to `attempt`, and then the halves of whatever it declines by returning false.
/// It must take, or throw on, a single cell.
template <class Attempt>
void run_in_pieces(const Rect& rect, Size halo, const Attempt& attempt) {
  if (rect.empty() || attempt(rect)) return;
  const auto [first, second] = halve(rect, halo);
  run_in_pieces(first, halo, attempt);
  run_in_pieces(second, halo, attempt);
}

}  // namespace gpufilter
