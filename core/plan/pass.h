// One trip of a window over a plane, worked out as far as kernels need it.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "core/kernels/measures.h"
#include "core/raster/codec.h"
#include "core/raster/encoding.h"
#include "core/raster/geometry.h"
#include "core/raster/policies.h"
#include "core/raster/rays.h"
#include "core/raster/sizing.h"
#include "core/raster/window.h"

namespace gpufilter {

/// The kernels that a back end provides.
enum class Primitive : uint8_t {
  reduce,     ///< sums, moments and extremes, whose partial results combine
  blur,       ///< Gaussian sums of a rectangle, circle or annulus, one axis after the other
  stencil,    ///< whatever must visit each cell of each window
  rank,       ///< a percentile, or the spread about the median
  frequency,  ///< counts of each value
  pairs,      ///< counts of each pair of levels
  fit,        ///< least-squares surfaces
  rays,       ///< what lies along straight lines from the centre
  visit,      ///< a formula's own sums over the windows of several planes
  program,    ///< a user's formula, interpreted
  convert     ///< pointwise: each cell in another encoding, or whether it is in a set
};
inline constexpr size_t kPrimitives = 11;

/// Kernels that work in floats scale weights to about 1 at most, and raise any below this to it.
inline constexpr double kLeastFloatWeight = 1e-18;

[[nodiscard]] std::string_view name_of(Primitive primitive);

/// The window's cells from (dx, dy) downwards.
struct Run {
  int dx = 0;
  int dy = 0;
  int length = 0;

  bool operator==(const Run&) const = default;
};

/// What Measure::member stores for an invalid cell.
inline constexpr uint8_t kInvalidMember = 255;

/// The keys from `first` to `first + span`.
struct KeyRange {
  uint64_t first = 0;
  uint64_t span = 0;

  bool operator==(const KeyRange&) const = default;
};

/// Which cells make a pair, and how their unscaled values become levels.
struct Pairing {
  int distance = 1;
  int levels = 2;
  double low = 0;
  double high = 1;

  bool operator==(const Pairing&) const = default;
};

/// Which cells a pass sees, and how much each counts. Passes that agree in this can be one.
struct Neighbourhood {
  Window window;
  Ellipse sigma;  ///< of Gaussian weights; 0 if there are none
  bool missing_is_centre = false;
  NodataPolicy nodata = NodataPolicy::ignore;
  EdgePolicy edge = EdgePolicy::ignore;
  RayRule ray_rule;
  std::optional<Sizing> by_row;  ///< as Filter::by_row
  // These are set only where they matter.
  Ground ground;
  double rise = 1;  ///< the height of one stored unit of the filter's source, times the z factor
  Pairing pairing;
  std::vector<KeyRange> members;

  bool operator==(const Neighbourhood&) const = default;
};

class Zones;
struct Program;

struct Pass : Neighbourhood {
  Measure measure = Measure::sums;
  double q = 50;                           ///< for Measure::percentile
  std::shared_ptr<const Program> program;  ///< for Measure::program
  Encoding source;
  /// Whether floats are precise enough to add up the window's stored values and their weights.
  bool in_floats = true;
  /// Whether the whole plan gives it several outputs. A job may hold only some, so this is what
  /// must choose between kernels whose bits differ.
  bool shared = false;
  bool keeps_type = true;  ///< whether the results have the source's type

  // `prepare` works out the rest.
  Primitive primitive = Primitive::reduce;
  /// Whether Sink::validity must be filled first, since the kernel can't tell all invalid results.
  bool needs_validity = false;
  Codec source_codec;
  std::vector<Run> runs;  ///< the window, column by column
  int64_t cells = 0;      ///< how many cells the window holds
  /// The Gaussian's weights along each axis, adding up to 1. Empty if there is none, or if it is
  /// already in the window's weights.
  std::vector<double> bell_x;
  std::vector<double> bell_y;
  Rays rays;
  /// If the window varies by row, kernels run the passes of these, and this one only gives an idea
  /// of them.
  std::shared_ptr<const Zones> zones;

  /// For Primitive::convert.
  [[nodiscard]] static Pass pointwise() { return {{.window = Window::one_cell()}, Measure::cell}; }

  void prepare();

  [[nodiscard]] bool rectangular() const { return cells == int64_t{window.width} * window.height; }

  /// Whether it is of Primitive::reduce, and reads several planes.
  [[nodiscard]] bool reduces_planes() const {
    return measure == Measure::comoments || measure == Measure::lines;
  }

  /// Whether it reads more than the centres of that plane of Step::beside.
  [[nodiscard]] bool reads_around(size_t beside) const;

  /// Whether it is a gradient by Horn's weights.
  [[nodiscard]] bool is_horn() const {
    return measure == Measure::plane && window.width == 3 && window.height == 3;
  }

  /// About how many partial sums make up each result of any other fit.
  [[nodiscard]] double fit_additions() const;

  /// Whether each result's window holds its centre, and that is valid.
  [[nodiscard]] bool counts_centre() const {
    const bool fills = nodata == NodataPolicy::fill || nodata == NodataPolicy::holes;
    return window.holds(0, 0) && !(fills && source.may_be_invalid());
  }

  /// Whether a back end whose sorting networks reach `most_side` has one for this pass of ranks.
  [[nodiscard]] bool suits_network(int most_side) const {
    const int side = window.width;
    return measure == Measure::percentile && q == 50 && rectangular() && side == window.height &&
           side >= 3 && side <= most_side && source_codec.bytes <= 4;
  }

  /// `rect` with the window's reach around it.
  [[nodiscard]] Rect padded(const Rect& rect) const {
    return rect.grown(window.radius_x(), window.radius_y());
  }
};

}  // namespace gpufilter
