// A coarse grid over a fine one, whose cells take the value under their centres.
#pragma once

#include "core/raster/geometry.h"
#include "gdal_plugin/support/view.h"

namespace gpufilter::plugin {

struct Sampling {
  Size coarse;
  Size fine;

  [[nodiscard]] int64_t column(int64_t x) const { return centre(x, coarse.width, fine.width); }
  [[nodiscard]] int64_t row(int64_t y) const { return centre(y, coarse.height, fine.height); }

  /// The bounds of the fine cells that the coarse ones in `rect` take.
  [[nodiscard]] Rect under(const Rect& rect) const {
    return {column(rect.x), row(rect.y), column(rect.right() - 1) + 1 - column(rect.x),
            row(rect.bottom() - 1) + 1 - row(rect.y)};
  }

  /// Fills `to` from a view of the same type that covers `under(to.rect)`.
  void pick(const View& from, const View& to) const;

 private:
  static int64_t centre(int64_t index, int64_t from, int64_t to) {
    return (index * to + to / 2) / from;
  }
};

}  // namespace gpufilter::plugin
