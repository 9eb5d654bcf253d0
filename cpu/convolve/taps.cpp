#include "cpu/convolve/taps.h"

#include <algorithm>
#include <cmath>
#include <type_traits>

namespace gpufilter::cpu {
namespace {

/// The largest weight of floats is near this. With the least at 1, rises of up to 1e21 stay finite.
constexpr double kFloatWeightRange = 0x1p40;

}  // namespace

template <class Real>
Taps<Real>::Taps(const Pass& pass)
    : centre{pass.window.radius_x(), pass.window.radius_y()},
      missing_is_centre(pass.missing_is_centre),
      seeks_origin(!pass.counts_centre()) {
  const Window& window = pass.window;

  std::vector<double> weights;
  const auto add = [&](int column, int row) {
    const int dx = column - centre.column;
    const int dy = row - centre.row;
    if (!window.holds(dx, dy)) return;
    cells.push_back({column, row, 0, static_cast<Real>(std::sqrt(dx * dx + dy * dy))});
    weights.push_back(pass.bell_x.empty() ? window.weight(dx, dy)
                                          : pass.bell_x[column] * pass.bell_y[row]);
  };
  add(centre.column, centre.row);
  for (int row = 0; row < window.height; ++row) {
    for (int column = 0; column < window.width; ++column) {
      if (column != centre.column || row != centre.row) add(column, row);
    }
  }

  long double total = 0;
  double largest = 0;
  for (const double weight : weights) {
    total += weight;
    largest = std::max(largest, std::abs(weight));
  }
  total_weight = static_cast<double>(total);
  constexpr bool kFloats = std::is_same_v<Real, float>;
  if (kFloats) unit = std::ldexp(1 / kFloatWeightRange, std::ilogb(largest));
  const double least = kFloats ? largest * kLeastFloatWeight : 0;
  for (size_t i = 0; i < cells.size(); ++i) {
    const double size = std::max(std::abs(weights[i]), least);
    cells[i].weight = static_cast<Real>(std::copysign(size, weights[i]) / unit);
  }
}

bool floats_serve(const Pass& pass) {
  if (!pass.in_floats || pass.measure != Measure::sums) return pass.in_floats;
  double least = HUGE_VAL;
  double largest = 0;
  bool positive = false;
  bool negative = false;
  for (const double weight : pass.window.weights) {
    if (weight == 0) continue;
    least = std::min(least, std::abs(weight));
    largest = std::max(largest, std::abs(weight));
    (weight > 0 ? positive : negative) = true;
  }
  // The weights of a window's valid cells may be a mean's divisor, so they mustn't cancel.
  const bool cancels = positive && negative && !pass.missing_is_centre;
  const bool unit_fits = largest > 1e-20 && largest < 1e20;
  return !cancels && unit_fits && largest <= least * kFloatWeightRange;
}

template struct Taps<float>;
template struct Taps<double>;

}  // namespace gpufilter::cpu
