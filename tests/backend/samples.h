// Seeded windows, filters and rasters for tests.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <random>
#include <string_view>
#include <vector>

#include "core/filters/filter.h"
#include "tests/reference/raster.h"

namespace gpufilter::test {

using reference::Raster;
using reference::Real;
using Name = std::string_view;  ///< a filter's

/// Gives the same numbers with every standard library, which the standard's distributions don't.
class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}

  uint64_t bits() { return engine_(); }
  /// Both ends are included.
  int64_t between(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(bits() % (high - low + 1));
  }
  double fraction() { return static_cast<double>(bits() >> 11) * 0x1p-53; }
  bool chance(double probability) { return fraction() < probability; }

  template <class Choices>
  auto pick(const Choices& choices) {
    return *(std::begin(choices) + between(0, std::ssize(choices) - 1));
  }
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return pick<>(std::vector<T>(choices));
  }

 private:
  std::mt19937_64 engine_;
};

[[nodiscard]] Window square(int side);
[[nodiscard]] Window rectangle(int width, int height);
[[nodiscard]] Window ellipse(double x, double y);
[[nodiscard]] Window circle(double radius);
[[nodiscard]] Window annulus(double radius, double inner);
[[nodiscard]] Window kernel(int width, int height, std::vector<double> weights);
[[nodiscard]] Window random_kernel(Random& random, int width, int height);
/// Weights from `least` to `least + 1`, times `scale`, which don't add up exactly.
[[nodiscard]] Window dense_kernel(Random& random, int width, int height, double least,
                                  double scale = 1);

/// Projected: square, oblong, south-up, rotated and sheared cells, and heights in feet.
[[nodiscard]] std::vector<Ground> plane_grounds();

/// Longitude and latitude in degrees, on a globe so small that a degree is about 10 m.
[[nodiscard]] Ground small_globe(double top, double across, double down, int64_t rows);

[[nodiscard]] Filter filter_of(std::string_view text,
                               const Ground& ground = Ground::projected(10, 10));

[[nodiscard]] Filter with_window(std::string_view text, const Window& window);

/// With the sigma that the window implies, on cells of 10 m. A filter that can't have the
/// window takes its own, or the nearest that it can have. `texture` gets a `low` and a `high`.
[[nodiscard]] Filter make_filter(Name name, const Window& window,
                                 NodataPolicy nodata = NodataPolicy::ignore,
                                 EdgePolicy edge = EdgePolicy::ignore);

[[nodiscard]] std::vector<Name> all_filters();

/// Any shape, ground, parameters and policies that the filter accepts, and now and then another
/// type.
[[nodiscard]] Filter random_filter(Random& random, Name name, DataType source, int most_radius);

/// With the options that stand for values, such as `classes` and `high`, drawn from the source's.
[[nodiscard]] Filter suited(Random& random, Filter filter, const Raster& source);

/// With or without nodata, a mask and a scale.
[[nodiscard]] Encoding random_encoding(Random& random, DataType type);

/// With a nodata value that lies among the type's ordinary values.
[[nodiscard]] Encoding with_nodata(DataType type);

enum class Pattern : uint8_t {
  noise,     ///< an integer type's whole range; floats of either sign
  terrain,   ///< smooth, with a high mean and a low spread
  constant,  ///< one value
  classes,   ///< five values
  speckle,   ///< positive, as in radar intensity
  extremes,  ///< the type's ends, both zeros and infinities, among small numbers
};

/// `specks` are rare, and some of them are three cells wide.
enum class Voids : uint8_t { none, specks, scattered, most, collar };

/// Marks voids in each way that the encoding has; an encoding with no way gets none.
[[nodiscard]] Raster make_raster(Random& random, const Encoding& encoding, const Rect& rect,
                                 Pattern pattern, Voids voids = Voids::none);

/// Row by row. NaN stands for nodata in an integer type.
[[nodiscard]] Raster raster_of(const Encoding& encoding, int64_t width,
                               const std::vector<Real>& values);

/// With `value(x, y)` called for each cell, row by row.
template <class Value>
[[nodiscard]] Raster drawn(const Encoding& encoding, Size size, const Value& value) {
  std::vector<Real> values;
  for_each_piece(whole(size), {1, 1},
                 [&](const Rect& cell) { values.push_back(value(cell.x, cell.y)); });
  return raster_of(encoding, size.width, values);
}

template <class Value>
[[nodiscard]] Raster floats_of(Size size, const Value& value) {
  return drawn({DataType::float32}, size, value);
}

/// (3x² + 7y + xy) mod 11, plus `base`, on 21 by 21 cells. Other tools' results are known for it.
[[nodiscard]] Raster jumble(DataType type, int base);

[[nodiscard]] Rect random_part(Random& random, const Rect& whole);

/// A small raster of any size, pattern, encoding and voids.
[[nodiscard]] Raster random_raster(Random& random, DataType type, Size most);

}  // namespace gpufilter::test
