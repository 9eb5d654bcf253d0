// Primitive::pairs, a row of windows at a time. The sums slide down the columns and then along the
// row, at the same cost for any window. The matrices slide along the row, a column at a time.
#include "core/kernels/pairs.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "cpu/cells/store.h"
#include "cpu/frequency/share_counts.h"
#include "cpu/kernels.h"
#include "cpu/rank/load_then_use.h"
#include "cpu/reduce/machine.h"

namespace gpufilter::cpu {
namespace {

using pair_steps::Direction;
using pair_steps::kDirections;
using pair_steps::Pairs;
using pair_steps::Sums;
using Matrices = std::array<Cooccurrence<double>, kDirections>;

/// Fills one direction's matrices for one row of windows after another.
class DirectionSlider {
 public:
  DirectionSlider(const Pairs& pairs, int direction, int width, const Worker& worker)
      : pairs_(pairs),
        index_(direction),
        direction_(pairs.directions.at(direction)),
        width_(width),
        corners_(direction_.columns == 0 ? 0 : width + direction_.columns - 1),
        columns_(worker.arena.take<Sums>(corners_)),
        totals_(worker.row<uint64_t>(width)) {
    if (pairs.wants(kPairShares)) {
      labels_ = worker.matrix<uint16_t>(corners_, direction_.rows);
      counts_ = worker.row<uint32_t>(pairs.label_count());
    }
    if (worker.arena.measuring()) return;
    std::fill_n(columns_, corners_, Sums{});
    std::fill_n(totals_, width, 0);
    if (counts_ != nullptr) {
      std::fill_n(counts_, pairs.label_count(), 0);
      std::fill_n(counts_, pairs.level_count, pairs.diagonal);
    }
    for (int y = 0; y + 1 < direction_.rows; ++y) take_row(y);
  }

  /// For each `y` in turn, from 0.
  void fill(int y, Matrices* row) {
    if (corners_ == 0) return;
    take_row(y + direction_.rows - 1);
    if (counts_ != nullptr) slide_counts();
    Sums sums{};
    for (int x = 0; x + 1 < direction_.columns; ++x) add<1>(sums, columns_[x]);
    for (int x = 0; x < width_; ++x) {
      add<1>(sums, columns_[x + direction_.columns - 1]);
      row[x].at(index_) = pairs_.matrix<double>(sums, totals_[x]);
      add<-1>(sums, columns_[x]);
    }
    add_row<-1>(y);
  }

 private:
  template <int Sign>
  static void add(Sums& sums, const Sums& more) {
    for (size_t i = 0; i < sums.size(); ++i) sums[i] += static_cast<uint32_t>(Sign) * more[i];
  }

  template <int Sign>
  void add_row(int y) {
    const Pairs pairs = pairs_;
    const Direction direction = direction_;
    for (int x = 0, end = corners_; x < end; ++x) {
      add<Sign>(columns_[x], pairs.terms(direction, y * pairs.levels.pitch + x));
    }
  }

  /// Its labels take the place of those of the row that has left the windows.
  void take_row(int y) {
    add_row<1>(y);
    if (counts_ == nullptr) return;
    uint16_t* const labels = labels_.row(y % direction_.rows);
    for (int x = 0; x < corners_; ++x)
      labels[x] = pairs_.label(direction_, y * pairs_.levels.pitch + x);
  }

  /// Leaves the counts empty again.
  void slide_counts() {
    ShareCounts counts{pairs_.shares, counts_, pairs_.label_count()};
    const Matrix<uint16_t> labels = labels_;
    const int columns = direction_.columns;
    const auto for_column = [&](int x, const auto& use) {
      for (int y = 0; y < labels.height; ++y) use(labels(x, y));
    };
    for (int x = 0; x < columns; ++x) for_column(x, [&](uint32_t label) { counts.add(label); });
    totals_[0] = counts.total;
    for (int x = 1; x < width_; ++x) {
      load_then_use(
          labels.height,
          [&](int y) { return std::pair{labels(x + columns - 1, y), labels(x - 1, y)}; },
          [&](uint32_t joins, uint32_t leaves) { counts.swap(joins, leaves); });
      totals_[x] = counts.total;
    }
    for (int x = width_ - 1; x < corners_; ++x) {
      for_column(x, [&](uint32_t label) { counts.remove(label); });
    }
  }

  const Pairs& pairs_;
  int index_;
  Direction direction_;
  int width_;
  int corners_;  ///< of the pairs in a row
  Sums* columns_;
  uint64_t* totals_;
  Matrix<uint16_t> labels_;  ///< of the windows' rows, in no order
  uint32_t* counts_ = nullptr;
};

}  // namespace

void pairs(const KernelJob& job, const Worker& worker) {
  const Machine machine{worker};
  const Pairs pairs = Pairs::place(machine, job, worker.arena);
  const int width = job.sink().width;
  std::vector<DirectionSlider> sliders;
  sliders.reserve(kDirections);
  for (int i = 0; i < kDirections; ++i) sliders.emplace_back(pairs, i, width, worker);
  auto* const matrices = worker.arena.take<Matrices>(width);
  auto* const results = worker.row<double>(width);
  if (worker.arena.measuring()) return;

  std::fill_n(matrices, width, Matrices{});
  for (int y = 0; y < job.sink().height; ++y) {
    worker.check_stop();
    for (DirectionSlider& slider : sliders) slider.fill(y, matrices);
    for (const Output& output : job.outputs) {
      with_formula_on_host<Measure::pairs>(output.formula, [&](const auto& formula) {
        for (int x = 0; x < width; ++x) results[x] = pair_steps::mean_of(formula, matrices[x]);
      });
      store_values(output.sink, {0, y, width}, results);
    }
  }
}

}  // namespace gpufilter::cpu
