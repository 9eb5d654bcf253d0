// Part of one row of cells.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/raster/cell_reader.h"
#include "core/raster/geometry.h"

namespace gpufilter::cpu {

/// In a KernelJob's coordinates, as is every Rect that the CPU's kernels pass around.
struct Span {
  int x = 0;
  int y = 0;
  int count = 0;
};

/// `row` counts from the rectangle's top.
[[nodiscard]] inline Span row_of(const Rect& rect, int64_t row) {
  return {static_cast<int>(rect.x), static_cast<int>(rect.y + row), static_cast<int>(rect.width)};
}

/// Intermediate values are made this many at a time, on the stack.
inline constexpr int kShortSpan = 512;

/// Calls `visit(part, skipped)` for each such part of the span.
template <class Visit>
[[gnu::always_inline]] inline void for_short_spans(Span span, const Visit& visit) {
  for (int done = 0; done < span.count; done += kShortSpan) {
    visit(Span{span.x + done, span.y, std::min(kShortSpan, span.count - done)}, done);
  }
}

/// Sets each marked cell of a row to `value(i)`. Loading both first lets the loop vectorise.
template <class T, class Value>
[[gnu::always_inline]] inline void overwrite(const uint8_t* marks, int count, T* __restrict row,
                                             Value value) {
  for (int i = 0; i < count; ++i) {
    const T kept = row[i];
    const T given = value(i);
    row[i] = marks[i] != 0 ? given : kept;
  }
}

[[nodiscard]] inline Rect bounds_of(const CellReader& source) {
  return {source.left, source.top, source.right - source.left, source.bottom - source.top};
}

}  // namespace gpufilter::cpu
