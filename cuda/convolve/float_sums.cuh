// What the two kernels that take weighted sums in floats share.
//
// The sums are of each cell's rise from an origin, which is a cell of the window or no larger in
// magnitude than such a cell. So flat ground gives its exact answer, and high ground keeps its
// digits.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "core/kernels/finish.h"
#include "core/run/execute.h"
#include "cuda/cells/store_plainly.cuh"
#include "cuda/convolve/stencil.cuh"

namespace gpufilter::cuda {

/// Smaller values can't overflow any sum, and only they serve as origins.
inline constexpr float kOrdinary = 1e25F;

/// A window's weights, divided by a power of two that suits them to floats.
struct Weighing {
  explicit Weighing(const Pass& pass)
      : missing_is_centre(pass.missing_is_centre), may_be_empty(!pass.counts_centre()) {
    const Window& window = pass.window;
    const auto size = [](double weight) { return std::abs(weight); };
    if (!window.weights.empty()) {
      unit = std::exp2(std::ilogb(std::ranges::max(window.weights, {}, size)));
    }
    for (const Run& run : pass.runs) {
      for (int i = 0; i < run.length; ++i) exact += window.weight(run.dx, run.dy + i) / unit;
    }
    const auto nearest = [](const Run& run) {
      return int2{run.dx, std::clamp(0, run.dy, run.dy + run.length - 1)};
    };
    anchor = nearest(std::ranges::min(pass.runs, {}, [&](const Run& run) {
      return std::pair(std::abs(nearest(run).y), std::abs(run.dx));
    }));
  }

  [[nodiscard]] float of(double weight) const {
    const double size = std::max(std::abs(weight / unit), kLeastFloatWeight);
    return weight == 0 ? 0 : static_cast<float>(std::copysign(size, weight));
  }

  double unit = 1;
  double exact = 0;  ///< their sum
  float whole = 0;   ///< the same, as the kernel adds it up; the kernel's launcher sets this
  int2 anchor{};     ///< the cell that origins come from
  bool missing_is_centre;
  bool may_be_empty;
};

/// Whether the job `stores_plainly`, and its formula can work in floats too.
inline bool finishes_in_floats(const KernelJob& job, const Weighing& weighing) {
  constexpr int kMostBits = 20;
  return stores_plainly(job) && std::abs(std::ilogb(weighing.unit)) <= kMostBits;
}

}  // namespace gpufilter::cuda
