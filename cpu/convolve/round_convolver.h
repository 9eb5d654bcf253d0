// The Gaussian of a circle or annulus, by the steps of core/kernels/round_steps.h.
#pragma once

#include <functional>
#include <vector>

#include "core/kernels/round_steps.h"
#include "core/plan/pass.h"
#include "cpu/cells/span.h"
#include "cpu/worker.h"

namespace gpufilter::cpu {

class RoundConvolver {
 public:
  using Real = double;
  using Load = std::function<void(Span, double*)>;

  [[nodiscard]] static Size wanted_size(const Window& window);

  RoundConvolver(const Pass& pass, Size largest, const Worker& worker);

  /// Convolves `rect`. `load(span, out)` gives the cells.
  void convolve(const Rect& rect, const Load& load);

  /// One row of the results of `convolve`.
  void row(int row, int count, double* out) const;

  /// What a window of ones gives, to the bit. It overwrites the results.
  [[nodiscard]] double full_weight();

 private:
  const double* cells_of(const Rect& padded, int row, const Load& load);
  void grow_columns(const RoundStep& step, const Rect& rect, const Load& load);
  void add_columns(int dx, Size size);

  const Pass& pass_;
  Worker worker_;
  std::vector<RoundStep> steps_;
  std::vector<double> taps_x_;
  std::vector<double> taps_y_;
  /// The rows that steps have lately used: a ring for the patch's upper half, and one for the
  /// lower.
  Matrix<double> cells_;
  std::vector<int> held_;  ///< which row of the padded patch each of those is
  Matrix<double> columns_;
  Matrix<double> sums_;
};

}  // namespace gpufilter::cpu
