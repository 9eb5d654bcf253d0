#include "tests/backend/samples.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "core/filters/catalogue.h"
#include "core/text/filter_spec.h"
#include "tests/core/grounds.h"

namespace gpufilter::test {
namespace {

using reference::highest;
using reference::kInfinity;
using reference::kNan;
using reference::lowest;

Window random_window(Random& random, Name name, int most_radius) {
  const auto radius = [&] { return static_cast<int>(random.between(0, most_radius)); };
  const int rx = radius();
  const int ry = radius();
  switch (name == "convolve" ? 0 : random.between(0, 7)) {
    case 0:
    case 1:
      return random_kernel(random, 2 * rx + 1, 2 * ry + 1);
    case 2:
      return circle(std::max(rx, 1));
    case 3:
      return ellipse(std::max(rx, 1) + 0.5, std::max(ry, 1) + 0.25);
    case 4:
      return annulus(std::max(rx, 1), std::min(ry, std::max(rx, 1) - 1));
    case 5:
      return rectangle(2 * rx + 1, 2 * ry + 1);
    default:
      return square(2 * std::max(rx, 1) + 1);
  }
}

/// Far enough, and with a hole small enough, that the rays have cells.
Window rays_like(const Window& window, const Filter& usual) {
  const bool round = window.outer != Ellipse{};
  const double across = std::max<double>(round ? window.outer.x : window.radius_x(), 2);
  const double down = std::max<double>(round ? window.outer.y : window.radius_y(), 2);
  Window rays = usual.window;
  rays.width = 2 * static_cast<int>(std::round(across)) + 1;
  rays.height = 2 * static_cast<int>(std::round(down)) + 1;
  rays.outer = {across, down};
  if (window.shape == Shape::annulus && usual.info->option("inner") != nullptr) {
    rays.inner = {std::min(window.inner.x, across - 2), std::min(window.inner.y, down - 2)};
  }
  return rays;
}

Window nearest_allowed(const Window& window, const Filter& usual) {
  const WindowOptions options = usual.info->window.options;
  if (options == WindowOptions::none) return usual.window;
  if (options == WindowOptions::radius_only) return rays_like(window, usual);
  if (usual.info->name == "texture") {
    return rectangle(window.height == 1 ? std::max(window.width, 3) : window.width, window.height);
  }
  if (usual.info->name == "lee_sigma" && std::min(window.width, window.height) < 3) {
    return rectangle(std::max(window.width, 3), std::max(window.height, 3));
  }
  return window;
}

/// Up to 16 of the finite ones, unscaled and in order.
std::vector<double> some_values(Random& random, const Raster& source) {
  std::vector<double> values;
  for (int tries = 0; tries < 16; ++tries) {
    const Rect cell = random_part(random, source.rect());
    const auto stored = static_cast<double>(source.value(cell.x, cell.y));
    const double value = stored * source.encoding().scale + source.encoding().offset;
    if (std::isfinite(value)) values.push_back(value);
  }
  std::ranges::sort(values);
  return values;
}

/// High enough that a narrower type, or a sum of squares, would lose the relief.
Real terrain_base(DataType type) {
  if (type == DataType::float16) return 200;
  if (type == DataType::float32) return 8000;
  if (type == DataType::float64) return 1e9;
  return std::floor(highest(type) * 0.6L);
}

Real pattern_value(Random& random, DataType type, Pattern pattern, int64_t x, int64_t y) {
  switch (pattern) {
    case Pattern::noise:
      if (is_float(type)) return (random.fraction() - 0.4) * random.pick({2000.0, 2000.0, 1.0});
      return reference::value_of(random.bits() >> (64 - 8 * bytes_of(type)), type);
    case Pattern::terrain: {
      const double relief = 20 * std::sin(static_cast<double>(x) / 17) +
                            20 * std::cos(static_cast<double>(y) / 11) + 4 * random.fraction();
      return terrain_base(type) + (is_float(type) ? relief / 8 : relief);
    }
    case Pattern::constant:
      return terrain_base(type) + 0.1L;
    case Pattern::classes:
      return random.pick({0, 11, 42, 43, is_signed(type) ? -7 : 250});
    case Pattern::speckle:
      return 1 - 30 * std::log(1 - random.fraction());
    case Pattern::extremes:
      break;
  }
  if (random.chance(0.7)) return random.pick<Real>({0, -0.0L, 1, 2, -1, 100});
  const Real least = reference::neighbour(0, type, 1);
  return random.pick({lowest(type), highest(type), reference::neighbour(highest(type), type, -1),
                      least, -least, kInfinity, -kInfinity});
}

bool is_void(Random& random, Voids voids, const Rect& rect, int64_t x, int64_t y) {
  if (voids == Voids::collar) {
    return 3 * (x - rect.x) * rect.height + 2 * (y - rect.y) * rect.width < rect.area();
  }
  if (voids == Voids::specks) {
    return ((y - rect.y) * rect.width + x - rect.x) % 3001 < 3 || random.chance(0.0005);
  }
  return voids != Voids::none && random.chance(voids == Voids::most ? 0.85 : 0.05);
}

void make_void(Random& random, Raster& raster, int64_t x, int64_t y) {
  const Encoding& encoding = raster.encoding();
  const bool floats = is_float(encoding.type);
  if (encoding.masked && (!(encoding.nodata || floats) || random.chance(0.5))) {
    raster.set_mask(x, y, 0);
  } else if (encoding.nodata && (!floats || random.chance(0.5))) {
    raster.set_bits(x, y, *encoding.nodata);
  } else if (floats) {
    raster.set(x, y, random.chance(0.5) ? kNan : -kNan);
  }
}

}  // namespace

Window square(int side) { return rectangle(side, side); }

Window rectangle(int width, int height) { return {.width = width, .height = height}; }

Window ellipse(double x, double y) {
  return {.width = 2 * static_cast<int>(x) + 1,
          .height = 2 * static_cast<int>(y) + 1,
          .shape = Shape::circle,
          .outer = {x, y}};
}

Window circle(double radius) { return ellipse(radius, radius); }

Window annulus(double radius, double inner) {
  Window window = circle(radius);
  window.shape = Shape::annulus;
  window.inner = {inner, inner};
  return window;
}

Window kernel(int width, int height, std::vector<double> weights) {
  return {.width = width, .height = height, .shape = Shape::kernel, .weights = std::move(weights)};
}

/// The weights add up without rounding, so that all agree on whether a sum of them is zero.
Window random_kernel(Random& random, int width, int height) {
  const double negative = random.chance(0.5) ? -1 : 3;
  std::vector<double> weights(static_cast<size_t>(width) * height);
  for (double& weight : weights) weight = random.pick({0.0, 0.0, 1.0, 1.0, 0.25, 2.5, negative});
  weights[random.between(0, std::ssize(weights) - 1)] = 1;
  return kernel(width, height, std::move(weights));
}

Window dense_kernel(Random& random, int width, int height, double least, double scale) {
  std::vector<double> weights(static_cast<size_t>(width) * height);
  for (double& weight : weights) weight = scale * (least + random.fraction());
  return kernel(width, height, std::move(weights));
}

std::vector<Ground> plane_grounds() {
  return {Ground::projected(10, 10),
          Ground::projected(1, 1),
          Ground::projected(30, 20),
          Ground::projected(2, -5),
          rotated({5, 8}, 30),
          {Ground::Kind::projected, {-4, 1, 2, -6}},
          with_heights_in_feet(Ground::projected(3, 3))};
}

Ground small_globe(double top, double across, double down, int64_t rows) {
  Ground ground = geographic(top, across, down, rows);
  ground.semi_major = 573;
  return ground;
}

Filter filter_of(std::string_view text, const Ground& ground) {
  return FilterSpec::parse(text).resolve(DataType::float32, ground);
}

Filter with_window(std::string_view text, const Window& window) {
  Filter filter = filter_of(text);
  filter.window = window;
  return filter;
}

Filter make_filter(Name name, const Window& window, NodataPolicy nodata, EdgePolicy edge) {
  Filter filter = filter_of(find_filter(name).example());
  filter.window = nearest_allowed(window, filter);
  if (name == "texture") filter.numbers.insert({{"low", 0}, {"high", 128}});
  for (double& weight : filter.window.weights) {
    if (!filter.info->weighted()) weight = weight != 0 ? 1 : 0;
  }
  if (filter.sigma != Ellipse{}) filter.sigma = {window.width / 6.0, window.height / 6.0};
  if (!filter.info->keeps_centre) filter.nodata = nodata;
  filter.edge = edge;
  return filter;
}

std::vector<Name> all_filters() {
  std::vector<Name> names;
  for (const FilterInfo& info : catalogue()) names.push_back(info.name);
  return names;
}

Filter random_filter(Random& random, Name name, DataType source, int most_radius) {
  Filter filter = make_filter(name, random_window(random, name, most_radius));
  filter.nodata = filter.info->needs_centre
                      ? random.pick({NodataPolicy::ignore, NodataPolicy::propagate})
                      : random.pick({NodataPolicy::ignore, NodataPolicy::propagate,
                                     NodataPolicy::fill, NodataPolicy::holes});
  if (filter.info->keeps_centre) filter.nodata = NodataPolicy::holes;
  if (filter.info->on_ground || name == "formula") filter.ground = random.pick(plane_grounds());
  filter.edge =
      random.pick({EdgePolicy::ignore, EdgePolicy::nearest, EdgePolicy::reflect, EdgePolicy::wrap});
  if (random.chance(0.25)) filter.type = random.chance(0.5) ? source : random.pick(kDataTypes);

  if (filter.sigma.x != 0) filter.sigma.x *= random.pick({1, 1, 2, 10});
  const std::map<std::string, std::vector<double>> choices{{"q", {0, 10, 25, 33.3, 90, 100}},
                                                           {"sigma_value", {0.5, 20, 3000}},
                                                           {"amount", {1, 0.5, 3}},
                                                           {"looks", {1, 2, 4.4}},
                                                           {"damping", {0.1, 2}},
                                                           {"z_factor", {1, 1, 2.5, -0.1}},
                                                           {"azimuth", {315, 0, 100}},
                                                           {"altitude", {45, 0, 70}},
                                                           {"directions", {4, 7, 12, 16}},
                                                           {"flat", {0, 1, 10}},
                                                           {"angle", {5, 15, 60}},
                                                           {"iterations", {1, 2, 3}},
                                                           {"max_change", {0.1, 0.5, 100}},
                                                           {"levels", {2, 8, 32, 32, 100, 256}},
                                                           {"low", {0, -100, 10.5}},
                                                           {"high", {60, 256, 40000}},
                                                           {"distance", {1, 1, 2}},
                                                           {"k", {3, 1, 0.5}},
                                                           {"threshold", {0, 0, 1, 31}},
                                                           {"epsilon", {1e-3, 1, 400, 1e6}},
                                                           {"with", {2, 3}}};
  if (name == "guided" && random.chance(0.6)) filter.numbers["with"] = 2;
  for (auto& [key, value] : filter.numbers) {
    const int64_t words = std::ssize(filter.info->option(key)->choices);
    value = words > 0 ? static_cast<double>(random.between(0, words - 1))
                      : random.pick(choices.at(key));
  }
  if (name == "sum" || name == "count") filter.gain = random.pick({1.0, 1.0, 2.25});
  if (name == "fraction") filter.classes = random.pick<std::vector<double>>({{42}, {0, 11, 2.5}});
  if (name == "formula") {
    filter.expression = random.pick(
        {"c-mean(v)", "mean(abs(v-median(v)))", "100*mean(v<c)", "median(abs(v-c))", "sum(w*v)",
         "stddev((B2-B3)/(B2+B3))", "max((c-v)/(d>0?d*dx:nan))", "at(2,-1)-B2", "variance(v+x*y)"});
  }
  if (name == "lee_sigma" && random.chance(0.5)) filter.numbers["bright"] = 11;
  // Most rasters would overflow as decibels.
  if (filter.numbers.contains("values")) filter.numbers["values"] = random.pick({0, 0, 1});
  return filter;
}

Filter suited(Random& random, Filter filter, const Raster& source) {
  const std::vector<double> values = some_values(random, source);
  if (values.empty()) return filter;
  const double least = values.front();
  const double most = values.back();
  auto& numbers = filter.numbers;
  if (numbers.contains("low") && least < most) {
    numbers["low"] = least;
    numbers["high"] = most;
  }
  if (source.encoding().type == DataType::uint8 && random.chance(0.5)) {
    numbers.erase("low");
    numbers.erase("high");
  }
  for (double& one : filter.classes) one = random.pick(values);
  std::ranges::sort(filter.classes);
  filter.classes.erase(std::ranges::unique(filter.classes).begin(), filter.classes.end());
  if (numbers.contains("bright")) numbers["bright"] = values[values.size() / 3];
  if (numbers.contains("values") && least > -200 && most < 200 && random.chance(0.4)) {
    numbers["values"] = 2;
  }
  return filter;
}

Encoding random_encoding(Random& random, DataType type) {
  Encoding encoding{.type = type, .masked = random.chance(0.3)};
  if (random.chance(0.5)) {
    const Real nodata = random.pick<Real>(
        {0, 21, lowest(type), highest(type), terrain_base(type) + 2, is_float(type) ? kNan : -1});
    encoding.nodata = reference::bits_of(nodata, type);
  }
  if (random.chance(0.3)) {
    encoding.scale = random.pick({0.01, 2.0, -0.5, 1.0});
    encoding.offset = random.pick({0.0, 273.15, -40.0});
  }
  return encoding;
}

Encoding with_nodata(DataType type) {
  return {.type = type, .nodata = reference::bits_of(21, type)};
}

Raster make_raster(Random& random, const Encoding& encoding, const Rect& rect, Pattern pattern,
                   Voids voids) {
  Raster raster(encoding, rect);
  const DataType type = encoding.type;
  for_each_piece(rect, {1, 1}, [&](const Rect& cell) {
    raster.set(cell.x, cell.y, pattern_value(random, type, pattern, cell.x, cell.y));
    // Masks that come from alpha hold every value, and all but 0 mean valid.
    if (encoding.masked) raster.set_mask(cell.x, cell.y, random.pick<uint8_t>({255, 255, 128, 1}));
    if (is_void(random, voids, rect, cell.x, cell.y)) make_void(random, raster, cell.x, cell.y);
  });
  return raster;
}

Raster raster_of(const Encoding& encoding, int64_t width, const std::vector<Real>& values) {
  Raster raster(encoding, {0, 0, width, std::ssize(values) / width});
  for (int64_t index = 0; index < std::ssize(values); ++index) {
    if (std::isnan(values[index]) && encoding.nodata && !is_float(encoding.type)) {
      raster.set_bits(index % width, index / width, *encoding.nodata);
    } else {
      raster.set(index % width, index / width, values[index]);
    }
  }
  return raster;
}

Raster jumble(DataType type, int base) {
  return drawn({type}, {21, 21},
               [&](int64_t x, int64_t y) { return (3 * x * x + 7 * y + x * y) % 11 + base; });
}

Rect random_part(Random& random, const Rect& whole) {
  const int64_t x = random.between(0, whole.width - 1);
  const int64_t y = random.between(0, whole.height - 1);
  return {whole.x + x, whole.y + y, random.between(1, whole.width - x),
          random.between(1, whole.height - y)};
}

Raster random_raster(Random& random, DataType type, Size most) {
  const Encoding encoding = random_encoding(random, type);
  const Rect rect{0, 0, random.between(1, most.width), random.between(1, most.height)};
  const Pattern pattern = random.pick({Pattern::noise, Pattern::noise, Pattern::terrain,
                                       Pattern::constant, Pattern::classes, Pattern::speckle});
  const Voids voids = random.pick({Voids::none, Voids::scattered, Voids::most, Voids::collar});
  return make_raster(random, encoding, rect, pattern, voids);
}

}  // namespace gpufilter::test
