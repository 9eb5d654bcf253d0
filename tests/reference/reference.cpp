#include "tests/reference/reference.h"

#include <algorithm>
#include <cmath>
#include <optional>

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

Reference::Reference(const Filter& filter, const Band& source)
    : filter_(filter), source_(source), formulas_(filter, source.encoding) {}

Real Reference::stored(int64_t x, int64_t y) const {
  const Rect& held = source_.tile.rect;
  if (x < held.x || x >= held.right()) x = held.x + floor_mod(x - held.x, source_.raster.width);
  return value_at(source_.tile, source_.encoding, x, y);
}

template <class Read>
bool Reference::gather(const Read& read, int64_t x, int64_t y, int turn,
                       std::vector<Sample>& cells) const {
  const bool fills = filter_.nodata == NodataPolicy::fill || filter_.nodata == NodataPolicy::holes;
  if (!fills && std::isnan(stored(x, y))) return false;

  const Window& window = filter_.window;
  const EdgePolicy poles = filter_.edge == EdgePolicy::wrap ? EdgePolicy::ignore : filter_.edge;
  cells.clear();
  for (int dy = -window.radius_y(); dy <= window.radius_y(); ++dy) {
    const auto row = resolve(y + dy, source_.raster.height, poles);
    if (!row) continue;
    for (int dx = -window.radius_x(); dx <= window.radius_x(); ++dx) {
      const auto column = resolve(x + dx, source_.raster.width, filter_.edge);
      if (!column || !window.holds(turn * dx, turn * dy)) continue;
      const Real value = read(*column, *row);
      if (!std::isnan(value)) {
        cells.push_back({value, dx, dy});
      } else if (filter_.nodata == NodataPolicy::propagate) {
        return false;
      }
    }
  }
  return true;
}

template <class Read>
Real Reference::extreme(const Read& read, int64_t x, int64_t y, int turn, bool greatest) const {
  std::vector<Sample> cells;
  if (!gather(read, x, y, turn, cells) || cells.empty()) return kNan;
  const auto [least, most] = std::ranges::minmax(
      cells, [&](Real a, Real b) { return formulas_.below(a, b); }, &Sample::stored);
  return greatest ? most.stored : least.stored;
}

Expected Reference::two_passes(int64_t x, int64_t y) {
  const bool opens = filter_.info->name == "open" || filter_.info->name == "tophat";
  const auto source = [&](int64_t column, int64_t row) { return stored(column, row); };
  const auto first = [&](int64_t column, int64_t row) {
    const auto [entry, fresh] = first_pass_.try_emplace({column, row});
    if (fresh) entry->second = extreme(source, column, row, 1, !opens);
    return entry->second;
  };
  const Real second = extreme(first, x, y, -1, opens);
  if (filter_.info->name == "tophat") return formulas_.difference(stored(x, y), second);
  if (filter_.info->name == "blackhat") return formulas_.difference(second, stored(x, y));
  return {second};
}

Expected Reference::at(int64_t x, int64_t y) {
  const Real centre = stored(x, y);
  if (filter_.nodata == NodataPolicy::holes && !std::isnan(centre)) return formulas_.kept(centre);
  const std::string& name = filter_.info->name;
  if (name == "open" || name == "close" || name == "tophat" || name == "blackhat") {
    return two_passes(x, y);
  }
  const auto source = [&](int64_t column, int64_t row) { return stored(column, row); };
  return gather(source, x, y, 1, cells_) ? formulas_.apply(cells_, centre) : Expected{};
}

}  // namespace gpufilter::reference
