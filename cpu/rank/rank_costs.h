// How long each method for medians and percentiles takes one thread, in nanoseconds. The same
// figures choose the method and estimate a pass's time.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/plan/pass.h"
#include "cpu/kernels.h"

namespace gpufilter::cpu {

class RankCosts {
 public:
  /// Filling a hole from a window of its own costs as much as this many balanced medians.
  static constexpr int kPixelsPerLoneHole = 40;

  explicit RankCosts(const Pass& pass);

  /// The quickest for windows that miss no cell.
  [[nodiscard]] RankMethod method() const;
  /// The estimate for the pass.
  [[nodiscard]] double per_pixel() const;

  /// Whether the window is small enough that CountedRank may beat sliding.
  [[nodiscard]] bool counting_may_pay() const;
  /// Whether it does so however the results lie.
  [[nodiscard]] bool counting_always_pays(double exchanges) const;

  // The times for a rectangle of results. `exchanges` is the length of the network.
  [[nodiscard]] double generated(double exchanges, Size size) const;
  [[nodiscard]] double counting(double exchanges, Size size) const;
  [[nodiscard]] double sliding(Size size) const { return sliding_per_step_ * sliding_steps(size); }

 private:
  [[nodiscard]] double generated_per_pixel() const;
  [[nodiscard]] double counting_per_pixel(double exchanges) const;

  /// Sorting a cell costs about as much as a step of the window, and starting as much as a hundred.
  /// A long rectangle is sorted in parts, each with its own halo.
  [[nodiscard]] double sliding_steps(Size size) const {
    const auto padded = [&](int64_t length, int window) {
      const auto cells = static_cast<double>(length);
      return cells + (window - 1) * std::max(cells * sorts_per_cell_, 1.0);
    };
    return padded(size.width, pass_.window.width) * padded(size.height, pass_.window.height) +
           static_cast<double>(size.area()) + 100;
  }

  const Pass& pass_;
  double exchange_per_pixel_;  ///< of a generated network, with every lane at work
  double sliding_per_pixel_;
  double sorts_per_cell_;  ///< along either axis
  double sliding_per_step_;
};

}  // namespace gpufilter::cpu
