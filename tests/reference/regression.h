// Filters that relate two bands over a window: correlation and the guided filter.
#pragma once

#include <optional>
#include <vector>

#include "tests/reference/surroundings.h"

namespace gpufilter::reference {

/// Results are unscaled.
class Regression {
 public:
  /// The two may be one.
  Regression(Surroundings& input, const Surroundings& guide) : input_(input), guide_(guide) {}

  [[nodiscard]] Expected correlation(Place centre);
  [[nodiscard]] Expected guided(Place centre);

 private:
  /// Of the stored values, which are exact as differences from one of the window's cells.
  struct Series {
    Real origin = 0;
    Real mean = 0;  ///< above the origin
    Real variance = 0;
  };
  struct Joint {
    Series input;
    Series guide;
    Real covariance = 0;
  };

  /// Over the window's cells that are valid in both, if it has a result.
  [[nodiscard]] std::optional<Joint> joint(Place centre);

  Surroundings& input_;
  const Surroundings& guide_;
  LazyPlane<std::optional<Joint>> first_stage_;
};

}  // namespace gpufilter::reference
