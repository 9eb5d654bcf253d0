// Decodes rows of a CellReader, with its edge policy applied, so that kernels have no border cases.
#pragma once

#include <cstdint>
#include <string_view>

#include "core/raster/cell_reader.h"
#include "cpu/cells/span.h"

namespace gpufilter::cpu {

/// What `load_marks` writes for each kind of cell.
struct Marks {
  uint8_t valid = 1;
  uint8_t invalid = 0;
  uint8_t outside = 0;
};

inline constexpr Marks kMarkValid{1, 0, 0};
inline constexpr Marks kMarkMissing{0, 1, 1};

/// For a span within the raster.
[[nodiscard]] bool any_invalid(const CellReader& source, Span span);

void load_marks(const CellReader& source, Span span, Marks marks, uint8_t* out);

/// A row of marks as text, whose `find` is quicker than a loop.
[[nodiscard]] inline std::string_view line_of(const uint8_t* marks, int64_t count) {
  return {reinterpret_cast<const char*>(marks), static_cast<size_t>(count)};
}

/// Marks the invalid cells of a span within the raster with 1. Empty if it has none.
[[nodiscard]] inline std::string_view invalid_line(const CellReader& source, Span span,
                                                   uint8_t* marks) {
  if (!any_invalid(source, span)) return {};
  load_marks(source, span, kMarkMissing, marks);
  return line_of(marks, span.count);
}

/// Keys, exclusive-ored with `turn`; 0 for missing cells. `Key` is as wide as the source's type.
template <class Key>
void load_keys(const CellReader& source, Span span, Key turn, Key* out);

/// Stored values, as `int32_t`, `float` or `double`. The first two serve types that they hold.
template <class T>
void load_values(const CellReader& source, Span span, T missing, T* out);

/// 1 for valid cells and 0 for missing ones, as `int32_t`, `float` or `double`.
template <class T>
void load_presence(const CellReader& source, Span span, T* out);

}  // namespace gpufilter::cpu
