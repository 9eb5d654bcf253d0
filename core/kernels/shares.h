// Measure::shares. Each count has a whole number in a table, and a window's total of those follows
// its counts as they slide. It is exact, so it doesn't depend on the way that the window came.
#pragma once

#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

#include "core/kernels/finish.h"
#include "core/run/execute.h"

namespace gpufilter {

/// The largest power of two that keeps `most` below 2 to the power of `bits`.
inline double fixed_point_scale(double most, int bits) {
  return std::ldexp(1.0, bits - 1 - std::ilogb(std::fmax(most, 1)));
}

/// An entry has the formula's term in its high bits, and the count itself in the low ones.
struct ShareTable {
  static constexpr unsigned kCountBits = 17;

  const uint64_t* entries = nullptr;  ///< for each count up to the window's cells
  double unit = 0;

  /// See reduce.h for a Machine.
  template <class Machine>
  static ShareTable place(Machine& machine, const KernelJob& job, Arena& arena) {
    const int64_t cells = job.pass->cells;
    std::vector<uint64_t> entries(cells + 1);
    double scale = 1;
    with_formula_on_host<Measure::shares>(job.outputs.front().formula, [&](const auto& formula) {
      scale = fixed_point_scale(formula.term(static_cast<double>(cells)), 63 - kCountBits);
      for (int count = 0; count <= cells && !arena.measuring(); ++count) {
        const auto term = static_cast<uint64_t>(std::llround(formula.term(count) * scale));
        entries[count] = (term << kCountBits) + count;
      }
    });
    return {machine.place(std::move(entries), arena), 1 / scale};
  }

  /// For OneOutput::finish, from the total of a window's entries.
  GPUFILTER_HD void finish(uint64_t total, const Output& output, int x, int y) const {
    const auto n = static_cast<uint32_t>(total % (1U << kCountBits));
    if (n == 0) return output.sink.store_invalid(x, y);
    const Shares window{static_cast<double>(n),
                        static_cast<double>((entries[n] - total) >> kCountBits) * unit};
    with_formula<Measure::shares>(
        output.formula, [&](const auto& formula) { output.sink.store(x, y, formula(window)); });
  }
};

}  // namespace gpufilter
