// Primitive::pairs, a row of windows at a time. The sums slide down the columns and then along the
// row, at the same cost for any window. The matrices slide along the row, a column at a time.
#include "core/kernels/pairs.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>
#include <vector>

#include "cpu/cells/store.h"
#include "cpu/frequency/share_counts.h"
#include "cpu/kernels.h"
#include "cpu/rank/load_then_use.h"
#include "cpu/reduce/machine.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/pairs/pairs.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gpufilter::cpu::HWY_NAMESPACE {
namespace {

using pair_steps::Direction;
using pair_steps::kDirections;
using pair_steps::Pairs;

/// One direction's matrices for a row of windows, member by member so that vectors can load them.
struct MatrixRow {
  Matrix<uint32_t> sums;  ///< a row for each PairSum
  double* squares;
  double* information;

  [[nodiscard]] HWY_INLINE Cooccurrence<double> at(int x, double nearness_unit) const {
    return {array_of<uint32_t, kPairSums>([&](int sum) { return sums(x, sum); }), nearness_unit,
            squares[x], information[x]};
  }
};

class DirectionSlider {
 public:
  DirectionSlider(const Pairs& pairs, const Direction& direction, int width, const Worker& worker)
      : pairs_(pairs),
        direction_(direction),
        corners_(direction.columns == 0 ? 0 : width + direction.columns - 1),
        columns_(worker.matrix<uint32_t>(corners_, kPairSums)),
        row_{worker.matrix<uint32_t>(width, kPairSums), worker.row<double>(width),
             worker.row<double>(width)} {
    if (pairs.wants(kPairShares)) {
      labels_ = worker.matrix<uint16_t>(corners_, direction.rows);
      counts_ = worker.row<uint32_t>(pairs.label_count());
    }
    if (worker.arena.measuring()) return;
    std::fill(columns_.data, columns_.row(kPairSums), 0);
    std::fill(row_.sums.data, row_.sums.row(kPairSums), 0);
    std::fill_n(row_.squares, width, 0);
    std::fill_n(row_.information, width, 0);
    if (counts_ != nullptr) {
      std::fill_n(counts_, pairs.label_count(), 0);
      std::fill_n(counts_, pairs.level_count, pairs.diagonal);
    }
    for (int y = 0; y + 1 < direction.rows; ++y) take_row(y);
  }

  /// For each `y` in turn, from 0.
  const MatrixRow& row(int y) {
    if (corners_ == 0) return row_;
    take_row(y + direction_.rows - 1);
    for (int sum = 0; sum < kPairSums; ++sum) {
      if (pairs_.wants(sum)) slide_along(columns_.row(sum), row_.sums.row(sum));
    }
    if (counts_ != nullptr) slide_counts();
    add_row(y, -1);
    return row_;
  }

 private:
  HWY_FLATTEN void add_row(int y, uint32_t sign) {
    unrolled<kPairSums>([&](int sum) {
      if (!pairs_.wants(sum)) return;
      const Pairs pairs = pairs_;
      const Direction direction = direction_;
      uint32_t* const HWY_RESTRICT column = columns_.row(sum);
      for (int x = 0, end = corners_; x < end; ++x) {
        column[x] += sign * pairs.terms(direction, y * pairs.levels.pitch + x)[sum];
      }
    });
  }

  /// Its labels take the place of those of the row that has left the windows.
  void take_row(int y) {
    add_row(y, 1);
    if (counts_ == nullptr) return;
    const Pairs pairs = pairs_;
    const Direction direction = direction_;
    uint16_t* const HWY_RESTRICT labels = labels_.row(y % direction.rows);
    for (int x = 0, end = corners_; x < end; ++x) {
      labels[x] = pairs.label(direction, y * pairs.levels.pitch + x);
    }
  }

  void slide_along(const uint32_t* columns, uint32_t* windows) const {
    const int last = direction_.columns - 1;
    uint32_t total = std::reduce(columns, columns + last);
    for (int x = 0, end = row_.sums.width; x < end; ++x) {
      windows[x] = total + columns[x + last];
      total += columns[x + last] - columns[x];
    }
  }

  /// Leaves the counts empty again.
  HWY_FLATTEN void slide_counts() {
    ShareCounts counts{pairs_.shares, counts_, pairs_.label_count()};
    const Matrix<uint16_t> labels = labels_;
    const int columns = direction_.columns;
    const auto for_window = [&](int left, const auto& use) {
      for (int y = 0; y < labels.height; ++y) std::for_each_n(&labels(left, y), columns, use);
    };
    for_window(0, [&](uint32_t label) { counts.add(label); });
    for (int x = 0;; ++x) {
      const auto matrix = pairs_.matrix<double>({row_.sums(x, kPairCount)}, counts.total);
      row_.squares[x] = matrix.squares;
      row_.information[x] = matrix.information;
      if (x + 1 == row_.sums.width) break;
      load_then_use(
          labels.height, [&](int y) { return std::pair{labels(x + columns, y), labels(x, y)}; },
          [&](uint32_t joins, uint32_t leaves) { counts.swap(joins, leaves); });
    }
    for_window(row_.sums.width - 1, [&](uint32_t label) { counts.remove(label); });
  }

  const Pairs& pairs_;
  Direction direction_;
  int corners_;  ///< of the pairs in a row
  Matrix<uint32_t> columns_;
  MatrixRow row_;
  Matrix<uint16_t> labels_;  ///< of the windows' rows, in no order
  uint32_t* counts_ = nullptr;
};

template <class Type>
HWY_NOINLINE HWY_FLATTEN void apply_formula(const Type& formula,
                                            const std::array<MatrixRow, kDirections> rows,
                                            double nearness_unit, double* HWY_RESTRICT results) {
  for (int x = 0; x < rows[0].sums.width; ++x) {
    results[x] =
        pair_steps::mean_of(formula, array_of<Cooccurrence<double>, kDirections>(
                                         [&](int i) { return rows[i].at(x, nearness_unit); }));
  }
}

void slide_pairs(const KernelJob& job, const Worker& worker) {
  const Machine machine{worker};
  const Pairs pairs = Pairs::place(machine, job, worker.arena);
  const int width = job.sink().width;
  std::vector<DirectionSlider> sliders;
  sliders.reserve(kDirections);
  for (const Direction& direction : pairs.directions) {
    sliders.emplace_back(pairs, direction, width, worker);
  }
  auto* const results = worker.row<double>(width);

  for (int y = 0; y < job.sink().height && !worker.arena.measuring(); ++y) {
    worker.check_stop();
    const auto rows = array_of<MatrixRow, kDirections>([&](int i) { return sliders[i].row(y); });
    for (const Output& output : job.outputs) {
      with_formula_on_host<Measure::pairs>(output.formula, [&](const auto& formula) {
        apply_formula(formula, rows, pairs.nearness_unit, results);
      });
      store_values(output.sink, {0, y, width}, results);
    }
  }
}

}  // namespace
}  // namespace gpufilter::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "cpu/dispatch.h"

namespace gpufilter::cpu {

void pairs(const KernelJob& job, const Worker& worker) { GPUFILTER_BEST(slide_pairs)(job, worker); }

}  // namespace gpufilter::cpu
#endif
