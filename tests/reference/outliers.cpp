#include "tests/reference/outliers.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "tests/reference/accuracy.h"

namespace gpufilter::reference {
namespace {

std::pair<Real, Real> middle_two(std::vector<Real> values) {
  std::ranges::sort(values);
  return {values[(values.size() - 1) / 2], values[values.size() / 2]};
}

}  // namespace

Deviations::Deviations(const std::vector<Sample>& cells, const Encoding& encoding)
    : encoding_(encoding) {
  std::vector<Real> values(cells.size());
  std::ranges::transform(cells, values.begin(), &Sample::stored);
  std::tie(lower_middle_, upper_middle_) = middle_two(values);
  if (std::isnan(lower_middle_ + upper_middle_)) return;
  for (Real& value : values) value = from_median(value);
  const auto [lower, upper] = middle_two(values);
  mad_ = (lower + upper) / 2;
}

/// The median itself is never formed: half-way between two 64-bit integers takes 65 bits.
Real Deviations::from_median(Real stored) const {
  if (const Real twice = lower_middle_ + upper_middle_; std::isinf(twice)) {
    return stored == twice ? 0 : kInfinity;
  }
  return std::abs((stored - lower_middle_) + (stored - upper_middle_)) / 2;
}

Interval Deviations::as_computed(Real exact) const {
  if (std::isinf(exact)) return {exact};
  const bool single = fits_float32(encoding_.type);
  const DataType type = single ? DataType::float32 : DataType::float64;
  const Real underflow = exact > 0 ? 4 * neighbour(0, type, 1) : 0;
  Interval near =
      Interval::around(exact, (single ? kFloatRounding : kDoubleAccuracy) * exact + underflow);
  if (2 * near.high > highest(type)) near.high = kInfinity;
  return near;
}

Expected Deviations::mad() const {
  if (std::isnan(mad_)) return {.undefined = true};
  return Expected::within(as_computed(mad_) * std::abs(encoding_.scale));
}

Deviations::Verdict Deviations::judge(Real stored, Real k, Real threshold) const {
  const Real limit = k * 1.4826L * mad_;
  if (std::isnan(limit)) return Verdict::either;
  const Real distance = from_median(stored);
  if (distance == 0) return Verdict::ordinary;
  // Between whole numbers nothing is rounded, so a distance that equals the threshold isn't over
  // it.
  const bool whole = bytes_of(encoding_.type) <= 2 && !is_float(encoding_.type);
  if (whole && encoding_.scale == 1 && distance <= threshold) return Verdict::ordinary;

  const Interval apart = as_computed(distance);
  const Interval most = larger(as_computed(limit), {threshold / std::abs(encoding_.scale)});
  if (apart.low > most.high) return Verdict::outlier;
  return apart.high <= most.low ? Verdict::ordinary : Verdict::either;
}

}  // namespace gpufilter::reference
