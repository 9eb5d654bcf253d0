// The Gaussian of a circle or annulus, by the steps of core/kernels/round_steps.h.
#pragma once

#include <vector>

#include "core/kernels/round_steps.h"
#include "core/plan/pass.h"
#include "cpu/cells/span.h"
#include "cpu/worker.h"

namespace gpufilter::cpu {

class RoundConvolver {
 public:
  using Real = double;

  [[nodiscard]] static Size wanted_size(const Window& window);

  RoundConvolver(const Pass& pass, Size largest, const Worker& worker);

  /// Convolves `rect`. `load(span, out)` gives the cells.
  template <class Load>
  void convolve(const Rect& rect, const Load& load) {
    const Rect padded = pass_.padded(rect);
    for (int row = 0; row < padded.height; ++row) load(row_of(padded, row), cells_.row(row));
    run(cells_, rect.size());
  }

  /// One row of the results of `convolve`.
  void row(int row, int count, double* out) const;

  /// What a window of ones gives, to the bit. It overwrites the results.
  [[nodiscard]] double full_weight();

 private:
  void run(const Matrix<double>& cells, Size size);
  void grow_columns(const RoundStep& step, const Matrix<double>& cells, Size size);
  void add_columns(int dx, Size size);

  const Pass& pass_;
  Worker worker_;
  std::vector<RoundStep> steps_;
  std::vector<double> taps_x_;
  std::vector<double> taps_y_;
  Matrix<double> cells_;
  Matrix<double> columns_;
  Matrix<double> sums_;
};

}  // namespace gpufilter::cpu
