// One filter with every option settled: checked, defaults filled in, distances in cells.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/raster/data_type.h"
#include "core/raster/window.h"

namespace gpufilter {

enum class Kind : uint8_t {
  median,
  percentile,
  min,
  max,
  range,
  mode,
  minority,
  variety,
  mean,
  sum,
  count,
  variance,
  stddev,
  tpi,
  dev,
  gaussian,
  highpass,
  unsharp,
  convolve,
  sobel,
  laplacian,
  open,
  close,
  tophat,
  blackhat,
  bilateral,
  lee,
  kuan,
  gamma_map,
  frost
};

enum class NodataPolicy : uint8_t { ignore, propagate, fill, holes };
enum class EdgePolicy : uint8_t { ignore, nearest, reflect, wrap };

/// The numbers in the filters' formulas. Each filter reads only its own.
struct Parameters {
  double q = 50;
  double sigma_x = 1;  ///< in cells
  double sigma_y = 1;
  double sigma_value = 1;
  double amount = 1;
  double looks = 1;
  double damping = 0.1;
  /// Multiplies `sum` and `count`, so that a preview's smaller window gives comparable values.
  double gain = 1;

  bool operator==(const Parameters&) const = default;
};

struct Filter {
  Kind kind = Kind::median;
  Window window;  ///< holds at least one cell; `sobel` and `laplacian` bring their own
  Parameters parameters;
  NodataPolicy nodata = NodataPolicy::ignore;
  EdgePolicy edge = EdgePolicy::ignore;
  std::optional<DataType> type;  ///< the `type` option, with `source` replaced by that type
  std::vector<int> bands;        ///< counted from 1; empty for all
  bool preview = false;          ///< `overviews=preview`

  bool operator==(const Filter&) const = default;
};

/// Whether the result is one of the window's values, or lies between two of them by rank.
constexpr bool selects_values(Kind kind) {
  return kind == Kind::median || kind == Kind::percentile || kind == Kind::min ||
         kind == Kind::max || kind == Kind::mode || kind == Kind::minority || kind == Kind::open ||
         kind == Kind::close;
}

constexpr bool counts_cells(Kind kind) { return kind == Kind::count || kind == Kind::variety; }

/// Whether the result follows from the window's Gaussian mean and its centre.
constexpr bool blurs(Kind kind) {
  return kind == Kind::gaussian || kind == Kind::highpass || kind == Kind::unsharp;
}

/// Whether a computed result lies among the source values, rather than being a difference or total.
constexpr bool is_level(Kind kind) {
  return kind == Kind::mean || kind == Kind::gaussian || kind == Kind::unsharp ||
         kind == Kind::bilateral || kind == Kind::lee || kind == Kind::kuan ||
         kind == Kind::gamma_map || kind == Kind::frost;
}

constexpr bool keeps_units(Kind kind) {
  return !counts_cells(kind) && kind != Kind::variance && kind != Kind::dev;
}

}  // namespace gpufilter
