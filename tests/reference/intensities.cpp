#include "tests/reference/intensities.h"

#include <algorithm>

#include "core/filters/result_encoding.h"
#include "tests/reference/accuracy.h"

namespace gpufilter::reference {

Intensity intensity_at(const Surroundings& band, Place place) {
  const Real stored = band.stored(place);
  const Real given = unscaled_value(stored, band.encoding());
  const Real magnitude = magnitude_of(stored, band.encoding());
  if (band.chooses("values", "intensity") || std::isnan(stored)) return {given, magnitude};

  const bool decibels = band.chooses("values", "db");
  const Real value = decibels ? std::pow(Real{10}, given / 10) : given * given;
  if (std::isinf(stored) || (!decibels && magnitude == 0)) return {value};
  // An intensity may be kept as a float or be squared as a double, and so underflow or overflow.
  const bool single = fits_float32(band.encoding().type);
  if (value > (single ? highest(DataType::float32) : 1e150L)) return {value, kInfinity};
  const Real underflow = single ? 1e-32L : 1e-138L;
  // The rounding of an exponent grows with it.
  return {value, underflow + (decibels ? value * (1 + magnitude / 64) : magnitude * magnitude)};
}

Intensities intensities_in(const Surroundings& band, const Window& window, Place centre) {
  Intensities cells;
  band.for_each_in(window, centre, [&](Place place, int dx, int dy) {
    const Intensity cell = intensity_at(band, place);
    if (!std::isnan(cell.value)) cells.push_back({cell.value, cell.size, dx, dy});
  });
  return cells;
}

Real intensity_accuracy(const Surroundings& band) {
  const DataType source = band.encoding().type;
  const bool one_pass = band.chooses("values", "intensity") && !band.is("quegan");
  if (!one_pass && fits_float32(source)) return kSingleAccuracy;
  return accuracy_of(source, result_encoding(band.filter(), band.encoding()).type);
}

Expected as_given(const Surroundings& band, const Expected& intensity) {
  if (band.chooses("values", "intensity") || std::isnan(intensity.value)) return intensity;
  const bool decibels = band.chooses("values", "db");
  const Real rounding = intensity_accuracy(band) / 8;
  return intensity.each([&](const Interval& range) {
    const Interval given = range.clamped(0, kInfinity).through([&](Real value) {
      return decibels ? 10 * std::log10(value) : std::sqrt(value);
    });
    return given +
           Interval::around(0, std::isinf(given.value) ? 0 : rounding * std::abs(given.value));
  });
}

Brightness brightness_of(const Intensities& cells) {
  const auto n = static_cast<Real>(cells.size());
  const Real origin = std::isfinite(cells[0].value) ? cells[0].value : 0;
  Real sum = 0;
  Real size = 0;
  for (const Intensity& cell : cells) {
    sum += cell.value - origin;
    size = std::max(size, cell.size);
  }
  Real squares = 0;
  for (const Intensity& cell : cells) {
    squares += (cell.value - origin - sum / n) * (cell.value - origin - sum / n);
  }
  return {origin + sum / n, n < 2 ? 0 : squares / (n - 1), size};
}

}  // namespace gpufilter::reference
