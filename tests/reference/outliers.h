// The median absolute deviation, and Hampel's test for outliers.
#pragma once

#include <vector>

#include "core/raster/encoding.h"
#include "tests/reference/expected.h"

namespace gpufilter::reference {

/// How far values lie from the median of a window.
class Deviations {
 public:
  enum class Verdict : uint8_t { ordinary, outlier, either };

  /// `cells` are the window's valid ones, at least one.
  Deviations(const std::vector<Sample>& cells, const Encoding& encoding);

  /// In unscaled units, as `threshold` is.
  [[nodiscard]] Expected mad() const;
  [[nodiscard]] Verdict judge(Real stored, Real k, Real threshold) const;

 private:
  [[nodiscard]] Real from_median(Real stored) const;
  /// A number in stored units, as the type's arithmetic may have it.
  [[nodiscard]] Interval as_computed(Real exact) const;

  Encoding encoding_;
  Real lower_middle_ = 0;
  Real upper_middle_ = 0;
  Real mad_ = kNan;  ///< in stored units; NaN if the median lies between the two infinities
};

}  // namespace gpufilter::reference
