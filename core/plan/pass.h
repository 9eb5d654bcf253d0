// One sweep of a window over a band. Most filters take one pass; `open` and its kin take two.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "core/filters/filter.h"
#include "core/raster/codec.h"
#include "core/raster/encoding.h"
#include "core/raster/geometry.h"

namespace gpufilter {

/// The kernels that a back end provides.
enum class KernelFamily : uint8_t {
  reduce,    ///< sums, moments and extremes, whose partial results combine
  blur,      ///< the Gaussian of a rectangle, circle or annulus, one axis after the other
  stencil,   ///< whatever must visit each cell of each window
  rank,      ///< median and percentile
  frequency  ///< mode, minority and variety
};

inline constexpr size_t kKernelFamilies = 5;

[[nodiscard]] std::string_view name_of(KernelFamily family);

/// The window's cells from (dx, dy) downwards.
struct Run {
  int dx = 0;
  int dy = 0;
  int length = 0;
};

struct Pass {
  KernelFamily family = KernelFamily::reduce;
  /// For `open` and `close` the kinds are `min` and `max`. `tophat` and `blackhat` are second
  /// passes.
  Filter filter;
  bool second = false;  ///< its centres are those of the pass before it
  /// Whether Sink::survey must be filled first, since the kernel can't tell all invalid results.
  bool surveyed = false;
  Encoding source;
  Encoding result;
  Codec source_codec;
  Codec result_codec;

  std::vector<Run> runs;  ///< the window, column by column
  int64_t cells = 0;      ///< how many cells the window holds
  /// The Gaussian's weights along each axis, adding up to 1. Empty for other filters.
  std::vector<double> bell_x;
  std::vector<double> bell_y;

  [[nodiscard]] const Window& window() const { return filter.window; }
  [[nodiscard]] bool rectangular() const {
    return cells == int64_t{window().width} * window().height;
  }
  /// Whether a back end whose sorting networks reach `most_side` has one for this pass of ranks.
  [[nodiscard]] bool suits_network(int most_side) const {
    const int side = window().width;
    return filter.parameters.q == 50 && rectangular() && side == window().height && side >= 3 &&
           side <= most_side && source_codec.bytes <= 4;
  }
  /// `rect` with the window's reach around it.
  [[nodiscard]] Rect padded(const Rect& rect) const {
    return rect.grown(window().radius_x(), window().radius_y());
  }
};

/// Appends the filter's passes, for a band encoded as `source`.
void append_passes(const Filter& filter, const Encoding& source, std::vector<Pass>& passes);

}  // namespace gpufilter
