#include "tests/reference/surroundings.h"

#include <utility>

#include "core/filters/result_encoding.h"
#include "tests/reference/raster.h"

namespace gpufilter::reference {
namespace {

/// The row or column that stands at a position, if any does.
std::optional<int64_t> resolve(int64_t at, int64_t length, EdgePolicy edge) {
  if (at >= 0 && at < length) return at;
  switch (edge) {
    case EdgePolicy::nearest:
      return at < 0 ? 0 : length - 1;
    case EdgePolicy::reflect: {
      const int64_t phase = floor_mod(at, 2 * length);
      return phase < length ? phase : 2 * length - 1 - phase;
    }
    case EdgePolicy::wrap:
      return floor_mod(at, length);
    default:
      return std::nullopt;
  }
}

}  // namespace

std::string_view chosen(const Filter& filter, const char* key) {
  return filter.info->option(key)->choices.at(static_cast<size_t>(filter.numbers.at(key)));
}

Surroundings::Surroundings(Filter filter, const Band& source)
    : filter_(std::move(filter)), source_(source) {}

std::optional<double> Surroundings::given(const char* key) const {
  const auto entry = filter_.numbers.find(key);
  return entry != filter_.numbers.end() ? std::optional(entry->second) : std::nullopt;
}

const Filter& Surroundings::filter_at(int64_t row) {
  if (!filter_.by_row) return filter_;
  const auto [entry, fresh] = by_row_.try_emplace(row, filter_);
  Filter& sized = entry->second;
  if (fresh) {
    const CellSize cell = filter_.ground.at_row(row).size();
    sized.window = filter_.by_row->window(cell);
    sized.sigma = filter_.by_row->sigma_for(sized.window, cell);
  }
  return sized;
}

Steps Surroundings::steps_at(int64_t row) const {
  const Steps metres = filter_.ground.at_row(row);
  const double unit = filter_.ground.metres_per_height;
  return {metres.column_east / unit, metres.column_north / unit, metres.row_east / unit,
          metres.row_north / unit};
}

Real Surroundings::level_rounding(bool unscales) const {
  const DataType type = result_encoding(filter_, source_.encoding).type;
  return fits_float32(type) && (unscales || type != DataType::float32) ? 0x1p-24 : 0x1p-52;
}

Real Surroundings::stored(Place place) const {
  const Rect& held = source_.tile.rect;
  if (place.x < held.x || place.x >= held.right()) {
    place.x = held.x + floor_mod(place.x - held.x, source_.raster.width);
  }
  return value_at(source_.tile, source_.encoding, place.x, place.y);
}

bool Surroundings::stays_invalid(Place place) const {
  const bool fills = filter_.nodata == NodataPolicy::fill || filter_.nodata == NodataPolicy::holes;
  return !fills && std::isnan(stored(place));
}

std::optional<Place> Surroundings::beside(Place centre, int dx, int dy) const {
  const EdgePolicy poles = filter_.edge == EdgePolicy::wrap ? EdgePolicy::ignore : filter_.edge;
  const auto row = resolve(centre.y + dy, source_.raster.height, poles);
  const auto column = resolve(centre.x + dx, source_.raster.width, filter_.edge);
  return row && column ? std::optional(Place{*column, *row}) : std::nullopt;
}

}  // namespace gpufilter::reference
