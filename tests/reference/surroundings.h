// The cells around each cell of a band, under a filter's window and policies.
#pragma once

#include <cmath>
#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/filters/filter.h"
#include "core/raster/encoding.h"
#include "core/raster/tile.h"
#include "tests/reference/expected.h"

namespace gpufilter::reference {

/// One band, or a crop of it that holds every cell that the results asked for depend on.
struct Band {
  Encoding encoding;
  Size raster;
  ConstTile tile;  ///< past the east or west side, x stands for x modulo the raster's width
};

/// A cell within the raster.
struct Place {
  int64_t x = 0;
  int64_t y = 0;
};

/// A plane between two stages of a filter, whose cells are worked out when they are first needed.
template <class Cell>
class LazyPlane {
 public:
  template <class Make>
  const Cell& at(Place place, const Make& make) {
    const int64_t key = (place.y << 32) + place.x;
    const auto known = cells_.find(key);
    return known != cells_.end() ? known->second : cells_.emplace(key, make()).first->second;
  }

 private:
  std::unordered_map<int64_t, Cell> cells_;
};

/// The word that one of a filter's own options is set to.
[[nodiscard]] std::string_view chosen(const Filter& filter, const char* key);

class Surroundings {
 public:
  Surroundings(Filter filter, const Band& source);

  [[nodiscard]] const Filter& filter() const { return filter_; }
  [[nodiscard]] const Encoding& encoding() const { return source_.encoding; }
  [[nodiscard]] bool is(std::string_view name) const { return filter_.info->name == name; }
  [[nodiscard]] Real number(const char* key) const { return filter_.numbers.at(key); }
  /// For an option that has no default.
  [[nodiscard]] std::optional<double> given(const char* key) const;
  [[nodiscard]] bool chooses(const char* key, std::string_view choice) const {
    return chosen(filter_, key) == choice;
  }
  [[nodiscard]] bool measures(std::string_view choice) const { return chooses("measure", choice); }
  [[nodiscard]] bool propagates() const { return filter_.nodata == NodataPolicy::propagate; }

  /// With the window and sigma of one row's results.
  [[nodiscard]] const Filter& filter_at(int64_t row);
  /// In the heights' unit.
  [[nodiscard]] Steps steps_at(int64_t row) const;
  /// The height of a step of 1 in the stored values.
  [[nodiscard]] Real rise() const { return source_.encoding.scale * number("z_factor"); }

  /// The relative error of one step on the way to a height. It may be a float's if the result is
  /// narrow, and has yet to be unscaled or put in another type.
  [[nodiscard]] Real level_rounding(bool unscales) const;

  /// NaN if the cell is invalid.
  [[nodiscard]] Real stored(Place place) const;
  /// Whether the nodata policy leaves a cell without a result because the source's is invalid.
  [[nodiscard]] bool stays_invalid(Place place) const;

  /// The cell that the edge policy puts at an offset, if any.
  [[nodiscard]] std::optional<Place> beside(Place centre, int dx, int dy) const;

  /// Calls `visit(place, dx, dy)` row by row. `turn` is -1 to mirror the window, else 1.
  template <class Visit>
  void for_each_in(const Window& window, Place centre, const Visit& visit, int turn = 1) const {
    for (int dy = -window.radius_y(); dy <= window.radius_y(); ++dy) {
      if (!beside(centre, 0, dy)) continue;
      for (int dx = -window.radius_x(); dx <= window.radius_x(); ++dx) {
        const auto place = beside(centre, dx, dy);
        if (place && window.holds(turn * dx, turn * dy)) visit(*place, dx, dy);
      }
    }
  }

  /// Collects the valid cells of the filter's window from `read(place)`. Returns false if the
  /// nodata policy leaves this cell without a result.
  template <class Read>
  bool gather(const Read& read, Place centre, std::vector<Sample>& cells, int turn = 1) {
    if (stays_invalid(centre)) return false;
    cells.clear();
    bool complete = true;
    const auto take = [&](Place place, int dx, int dy) {
      const Real value = read(place);
      complete = complete && !std::isnan(value);
      if (!std::isnan(value)) cells.push_back({value, dx, dy});
    };
    for_each_in(filter_at(centre.y).window, centre, take, turn);
    return complete || !propagates();
  }
  bool gather(Place centre, std::vector<Sample>& cells) {
    return gather([&](Place place) { return stored(place); }, centre, cells);
  }

 private:
  Filter filter_;
  Band source_;
  std::map<int64_t, Filter> by_row_;
};

}  // namespace gpufilter::reference
