// Where a raster's cells lie on the ground.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

namespace gpufilter {

/// The ground length of one step along a row (x) and down a column (y).
struct CellSize {
  double x = 0;
  double y = 0;
};

/// How far east and north the next column and the next row lie.
struct Steps {
  double column_east = 1;
  double column_north = 0;
  double row_east = 0;
  double row_north = -1;

  [[nodiscard]] CellSize size() const {
    return {std::hypot(column_east, column_north), std::hypot(row_east, row_north)};
  }
  /// Of one cell. It is negative where north is up.
  [[nodiscard]] double area() const { return column_east * row_north - column_north * row_east; }

  bool operator==(const Steps&) const = default;
};

struct Ground {
  enum class Kind : uint8_t {
    unitless,    ///< no CRS, so the steps are in the heights' unit
    projected,   ///< steps in metres
    geographic,  ///< steps in radians
    unplaced     ///< no grid: the cells are placed by control points or the like
  };

  Kind kind = Kind::unitless;
  Steps steps;
  double metres_per_height = 1;  ///< the length of the heights' unit

  // For a geographic grid.
  double top = 0;  ///< the latitude of the first row's outer edge, in radians
  int64_t rows = 1;
  double semi_major = 0;  ///< in metres
  double eccentricity_squared = 0;

  /// With north up, and cells of that many metres.
  [[nodiscard]] static Ground projected(double x, double y) {
    return {Kind::projected, {x, 0, 0, -y}};
  }

  [[nodiscard]] bool varies() const { return kind == Kind::geographic; }

  /// Of the centres of a row, in radians.
  [[nodiscard]] double latitude(int64_t row) const;
  [[nodiscard]] int64_t row_nearest_equator() const;

  /// Among the rows from `first` to `last`, these have the widest, narrowest, tallest and shortest
  /// cells.
  [[nodiscard]] std::array<int64_t, 3> extreme_rows(int64_t first, int64_t last) const {
    return {std::clamp(row_nearest_equator(), first, last), first, last};
  }

  /// In metres, if there is a CRS.
  [[nodiscard]] Steps at_latitude(double latitude) const;
  [[nodiscard]] Steps at_row(int64_t row) const { return at_latitude(latitude(row)); }

  /// The same ground, with cells that span so many of these.
  [[nodiscard]] Ground coarser(double factor_x, double factor_y) const;

  bool operator==(const Ground&) const = default;
};

}  // namespace gpufilter
