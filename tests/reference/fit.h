// Least-squares planes and quadratics through a window's valid cells.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "core/raster/ground.h"
#include "tests/reference/expected.h"

namespace gpufilter::reference {

/// A surface's first and second derivatives at the window's centre.
struct Derivatives {
  enum class State : uint8_t { fixed, singular, overflowed };

  State state = State::fixed;
  Interval p{}, q{}, r{}, s{}, t{};

  /// From stored values by column and row, to heights by east and north.
  [[nodiscard]] Derivatives on_ground(const Steps& steps, Real rise) const;
};

class Fit {
 public:
  enum class Kind : uint8_t { plane, horn, quadratic };

  /// By column and row. Each has the error that rounded heights would give it, so that it is as
  /// tight as the relief and the layout of the cells allow.
  [[nodiscard]] Derivatives through(const std::vector<Sample>& cells, Kind kind);

 private:
  /// What one cell's height adds to the coefficients of 1, x, y, x², xy and y².
  using Influence = std::array<double, 6>;

  void solve();

  // The last layout, which the next window often shares.
  Kind kind_ = Kind::plane;
  std::vector<Sample> layout_;
  std::vector<Influence> influences_;  ///< none if the layout doesn't fix the surface
};

}  // namespace gpufilter::reference
