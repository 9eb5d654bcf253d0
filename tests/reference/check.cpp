#include "tests/reference/check.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <iomanip>
#include <map>
#include <random>
#include <sstream>
#include <string_view>
#include <utility>

#include "core/filters/catalogue.h"
#include "core/filters/result_encoding.h"
#include "tests/reference/heights.h"
#include "tests/reference/raster.h"

namespace gpufilter::reference {
namespace {

constexpr int kMostReported = 4;
constexpr int kAllDigits = 20;

/// Whether rounding the allowed range, and then moving off nodata, can give `actual`.
bool allows(const Interval& expected, const Encoding& encoding, Real actual) {
  const Real low = rounded(expected.low, encoding.type);
  const Real high = rounded(expected.high, encoding.type);
  if (actual >= low && actual <= high) return true;
  if (!reads_as_nodata(low, encoding) && !reads_as_nodata(high, encoding)) return false;
  const Real nodata = value_of(encoding.nodata.value_or(0), encoding.type);
  const int inwards = actual < nodata ? 1 : -1;
  if (!reads_as_nodata(neighbour(actual, encoding.type, inwards), encoding)) return false;
  const bool only_side = !std::isfinite(neighbour(nodata, encoding.type, inwards));
  return only_side || (actual < nodata ? expected.low <= nodata : expected.high >= nodata);
}

bool is_right(const Expected& expected, const Encoding& encoding, Real actual) {
  if (expected.undefined || (expected.or_invalid && std::isnan(actual))) return true;
  if (std::isnan(expected.value) || std::isnan(actual)) {
    return std::isnan(expected.value) == std::isnan(actual);
  }
  const auto allowed = [&](const Interval& range) { return allows(range, encoding, actual); };
  return allowed({expected.value, expected.low, expected.high}) ||
         std::ranges::any_of(expected.others, allowed);
}

/// Whether the cell's nodata value and its mask agree that it is invalid, or that it is valid.
bool marked_alike(const ConstTile& tile, const Encoding& encoding, int64_t x, int64_t y) {
  const Real value = value_of(bits_at(tile, x, y), encoding.type);
  const Real nodata = encoding.nodata ? value_of(*encoding.nodata, encoding.type) : kNan;
  const bool invalid = std::isnan(value_at(tile, encoding, x, y));
  if (encoding.masked && mask_at(tile, x, y) != (invalid ? 0 : 255)) return false;
  return !invalid || !encoding.nodata || (std::isnan(nodata) ? std::isnan(value) : value == nodata);
}

void print_cell(std::ostream& out, const ConstTile& tile, int64_t x, int64_t y) {
  const uint64_t bits = bits_at(tile, x, y);
  out << value_of(bits, tile.type) << " [0x" << std::hex << bits << std::dec << "]";
  if (tile.mask != nullptr) out << " mask " << int{mask_at(tile, x, y)};
}

std::vector<std::pair<int64_t, int64_t>> sample_of(const Rect& rect, int64_t most) {
  std::vector<std::pair<int64_t, int64_t>> cells;
  if (rect.area() <= most) {
    for_each_piece(rect, {1, 1}, [&](const Rect& cell) { cells.emplace_back(cell.x, cell.y); });
    return cells;
  }
  const int64_t right = rect.right() - 1;
  const int64_t bottom = rect.bottom() - 1;
  cells = {{rect.x, rect.y}, {right, bottom}, {right, rect.y}, {rect.x, bottom}};
  std::mt19937_64 random(rect.area());
  while (std::ssize(cells) < most) {
    int64_t x = rect.x + static_cast<int64_t>(random() % rect.width);
    int64_t y = rect.y + static_cast<int64_t>(random() % rect.height);
    const uint64_t side = random() % 16;
    if (side < 2) x = side == 0 ? rect.x : right;
    if (side > 13) y = side == 14 ? rect.y : bottom;
    cells.emplace_back(x, y);
  }
  return cells;
}

}  // namespace

std::string mismatches(const Filter& filter, const Band& source, const ConstTile& result,
                       int64_t most_cells, std::span<const Band> others) {
  const Encoding encoding = result_encoding(filter, source.encoding);
  if (result.type != encoding.type || (result.mask != nullptr) != encoding.masked) {
    return "the result should be " + describe(encoding);
  }
  Reference reference(filter, source, others);
  std::ostringstream out;
  out << std::setprecision(kAllDigits);
  int wrong = 0;
  for (const auto& [x, y] : sample_of(result.rect, most_cells)) {
    const Expected expected = reference.at(x, y);
    const Real actual = value_at(result, encoding, x, y);
    if (is_right(expected, encoding, actual) && marked_alike(result, encoding, x, y)) continue;
    out << "\n  (" << x << ", " << y << "): expected " << expected.value;
    if (expected.low < expected.high) out << " (" << expected.low << " to " << expected.high << ")";
    out << ", got ";
    print_cell(out, result, x, y);
    if (++wrong == kMostReported) break;
  }
  if (wrong == 0) return {};
  std::string inputs = describe(source.encoding);
  for (const Band& other : others) inputs += " with " + describe(other.encoding);
  return describe(filter) + "\n  on " + inputs + ", " +
         describe(Rect{0, 0, source.raster.width, source.raster.height}) + ", giving " +
         describe(encoding) + out.str();
}

std::string differences(const ConstTile& expected, const ConstTile& actual) {
  if (expected.type != actual.type || (expected.mask == nullptr) != (actual.mask == nullptr)) {
    return "the tiles differ in type or in having a mask";
  }
  std::ostringstream out;
  out << std::setprecision(kAllDigits);
  int wrong = 0;
  for_each_piece(actual.rect, {1, 1}, [&](const Rect& cell) {
    const auto [x, y, width, height] = cell;
    const bool same = bits_at(expected, x, y) == bits_at(actual, x, y) &&
                      (actual.mask == nullptr || mask_at(expected, x, y) == mask_at(actual, x, y));
    if (same || ++wrong > kMostReported) return;
    out << "\n  (" << x << ", " << y << "): expected ";
    print_cell(out, expected, x, y);
    out << ", got ";
    print_cell(out, actual, x, y);
  });
  if (wrong == 0) return {};
  return std::to_string(wrong) + " cells differ in " + describe(actual.rect) + out.str();
}

std::string describe(const Filter& filter) {
  const std::map<Shape, const char*> shapes{{Shape::square, "square"},
                                            {Shape::circle, "circle"},
                                            {Shape::annulus, "annulus"},
                                            {Shape::kernel, "kernel"}};
  const std::map<NodataPolicy, const char*> policies{{NodataPolicy::ignore, "ignore"},
                                                     {NodataPolicy::propagate, "propagate"},
                                                     {NodataPolicy::fill, "fill"},
                                                     {NodataPolicy::holes, "holes"}};
  const std::map<EdgePolicy, const char*> edges{{EdgePolicy::ignore, "ignore"},
                                                {EdgePolicy::nearest, "nearest"},
                                                {EdgePolicy::reflect, "reflect"},
                                                {EdgePolicy::wrap, "wrap"}};
  constexpr size_t kMostWeights = 49;

  const Window& window = filter.window;
  std::ostringstream out;
  out << filter.info->name << " " << window.width << "x" << window.height << " "
      << shapes.at(window.shape);
  if (window.outer != Ellipse{}) out << " outer=" << window.outer.x << "," << window.outer.y;
  if (window.inner != Ellipse{}) out << " inner=" << window.inner.x << "," << window.inner.y;
  if (window.weights.size() <= kMostWeights) {
    for (const double weight : window.weights) out << " " << weight;
  }
  if (filter.sigma != Ellipse{}) out << " sigma=" << filter.sigma.x << "," << filter.sigma.y;
  if (!filter.expression.empty()) out << " expr=" << filter.expression;
  for (const auto& [key, value] : filter.numbers) out << " " << key << "=" << value;
  for (const double one : filter.classes) out << " class=" << one;
  if (filter.gain != 1) out << " gain=" << filter.gain;
  if (filter.by_row) out << " by row";
  if (filter.ground != Ground{}) {
    const Steps steps = filter.ground.at_row(0);
    out << " steps=" << steps.column_east << "," << steps.column_north << "," << steps.row_east
        << "," << steps.row_north << " unit=" << filter.ground.metres_per_height;
  }
  if (filter.ground.varies()) out << " latitude=" << filter.ground.top / kDegree;
  out << " nodata=" << policies.at(filter.nodata) << " edge=" << edges.at(filter.edge);
  if (filter.type) out << " type=" << name_of(*filter.type);
  return out.str();
}

std::string describe(const Encoding& encoding) {
  std::ostringstream out;
  out << name_of(encoding.type);
  if (encoding.scaled()) out << " scale=" << encoding.scale << " offset=" << encoding.offset;
  out << std::setprecision(kAllDigits);
  if (encoding.nodata) out << " nodata=" << value_of(*encoding.nodata, encoding.type);
  if (encoding.masked) out << " masked";
  return out.str();
}

std::string describe(const Rect& rect) {
  std::string size = std::to_string(rect.width) + "x" + std::to_string(rect.height);
  if (rect.x == 0 && rect.y == 0) return size;
  return size + " at (" + std::to_string(rect.x) + ", " + std::to_string(rect.y) + ")";
}

}  // namespace gpufilter::reference
