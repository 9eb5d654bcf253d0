// A window whose size in cells may depend on the size of the cells.
#pragma once

#include <cstdint>
#include <optional>

#include "core/raster/ground.h"
#include "core/raster/window.h"

namespace gpufilter {

/// How far something reaches across and down.
struct Length {
  enum class Unit : uint8_t {
    cells,
    metres,
    rows  ///< a ground distance, as a multiple of a cell's height
  };

  Ellipse axes;
  Unit unit = Unit::cells;

  [[nodiscard]] Ellipse in_cells(CellSize cell) const;

  bool operator==(const Length&) const = default;
};

struct Sizing {
  Window form;                   ///< its shape; a kernel is complete as it is
  std::optional<Length> radius;  ///< without one, the window reaches three sigma
  Length inner;
  bool gaussian = false;
  std::optional<Length> sigma;  ///< without one, a Gaussian's is a sixth of the window
  bool rounds = false;          ///< whether the bounds hold the cell nearest to the radius
  int max_side = 0;

  /// A radius that counts rows has more columns on narrow cells, and its limit is for the rows.
  [[nodiscard]] int max_width() const {
    return radius && radius->unit == Length::Unit::rows ? 4 * (max_side - 1) + 1 : max_side;
  }

  /// Whether the size of the cells matters.
  [[nodiscard]] bool on_ground() const;

  [[nodiscard]] Ellipse reach(CellSize cell) const;

  /// The window's width and height, whatever the limit.
  [[nodiscard]] Ellipse sides(CellSize cell) const;

  /// With its bounds cut to the limits.
  [[nodiscard]] Window window(CellSize cell) const;

  /// In cells, for that window; 0 unless the weights are Gaussian.
  [[nodiscard]] Ellipse sigma_for(const Window& window, CellSize cell) const;

  bool operator==(const Sizing&) const = default;
};

}  // namespace gpufilter
