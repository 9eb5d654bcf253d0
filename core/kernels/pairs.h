// What both back ends need for Primitive::pairs. See reduce.h for a Machine.
//
// All sums are whole numbers, so pairs can be taken out of them again as the window slides. The
// matrix itself is counted only for kPairShares, and then only its upper triangle.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <vector>

#include "core/kernels/lanes.h"
#include "core/kernels/shares.h"

namespace gpufilter::pair_steps {

using Level = uint16_t;
inline constexpr Level kNoLevel = 0xffff;  ///< a missing cell
inline constexpr int kDirections = 4;      ///< east, north-east, north and north-west
inline constexpr int kNorth = 2;
using Sums = std::array<uint32_t, kPairSums>;

/// The pairs of one direction. Each is known by the top left corner of its bounds.
struct Direction {
  int first = 0;  ///< from there to its cells, in the matrix of levels
  int second = 0;
  int columns = 0;  ///< of the corners in a window; 0 if it has no pair
  int rows = 1;
};

struct Quantise {
  CellReader source;
  Matrix<Level> levels;
  Pairing pairing;
  int radius_x;
  int radius_y;

  GPUFILTER_HD void operator()(int x, int y) const {
    const double value = source.codec.scaling.apply(source.raw<double>(x - radius_x, y - radius_y));
    const double level = pairing.levels * (value - pairing.low) / (pairing.high - pairing.low);
    const double held = level > 0 ? std::min<double>(level, pairing.levels - 1) : 0;
    levels(x, y) = std::isnan(value) ? kNoLevel : static_cast<Level>(held);
  }
};

/// A job's padded source as levels, and the tables that its sums need.
struct Pairs {
  /// An entry of `shares` has, for a count C in the matrix, C ln C in this many bits and C² above
  /// them.
  static constexpr unsigned kInformationBits = 35;

  Matrix<Level> levels;
  int level_count = 0;
  std::array<Direction, kDirections> directions;
  unsigned needs = 0;                  ///< as the formulas' kNeeds, and kPairCount
  const uint32_t* nearness = nullptr;  ///< for each gap
  /// For each count of a label off the diagonal, and from `diagonal` on for one on it.
  const uint64_t* shares = nullptr;
  int diagonal = 0;
  // Powers of two.
  float nearness_unit = 0;
  float information_unit = 0;

  template <class Machine>
  static Pairs place(Machine& machine, const KernelJob& job, Arena& arena) {
    const Pass& pass = *job.pass;
    const Window& window = pass.window;
    const Rect padded = pass.padded(job.rect);
    Pairs pairs{.levels = arena.matrix<Level>(padded.width, padded.height),
                .level_count = pass.pairing.levels,
                .needs = 1U << kPairCount,
                .diagonal = static_cast<int>(pass.cells) + 1};
    machine.each(
        pairs.levels.width, pairs.levels.height,
        Quantise{job.source, pairs.levels, pass.pairing, window.radius_x(), window.radius_y()});
    for (const Output& output : job.outputs) {
      with_formula_on_host<Measure::pairs>(
          output.formula, [&](const auto& formula) { pairs.needs |= formula.kNeeds; });
    }
    pairs.set_directions(window, pass.pairing.distance);
    if (pairs.wants(kPairNearness)) pairs.nearness = machine.place(pairs.nearness_table(), arena);
    if (pairs.wants(kPairShares)) pairs.shares = machine.place(pairs.share_table(), arena);
    return pairs;
  }

  [[nodiscard]] GPUFILTER_HD bool wants(int sum) const { return (needs >> sum & 1U) != 0; }

  /// What the pair at that corner, which is an offset in `levels`, adds to each sum.
  [[nodiscard]] GPUFILTER_HD Sums terms(const Direction& direction, int corner) const {
    const auto [low, high] = ends(direction, corner);
    const uint32_t present = high == kNoLevel ? 0 : 1;
    const uint32_t i = present * low;
    const uint32_t j = present * high;
    const uint32_t gap = j - i;
    const uint32_t near = wants(kPairNearness) ? present * nearness[gap] : 0;
    return {present, gap, gap * gap, near, i + j, i * i + j * j};
  }

  /// The places in the matrix's upper triangle are numbered, those on its diagonal first.
  [[nodiscard]] GPUFILTER_HD uint32_t label_count() const {
    return level_count * (level_count + 1) / 2;
  }

  /// That of the pair at that corner, or `label_count` if it misses a cell.
  [[nodiscard]] GPUFILTER_HD uint32_t label(const Direction& direction, int corner) const {
    const auto [low, high] = ends(direction, corner);
    const uint32_t label = low == high ? low : level_count + high * (high - 1) / 2 + low;
    return high == kNoLevel ? label_count() : label;
  }

  /// From a window's sums, and its total of `shares`.
  template <class Real>
  [[nodiscard]] GPUFILTER_HD Cooccurrence<Real> matrix(const Sums& sums, uint64_t total) const {
    Cooccurrence<Real> found{sums, nearness_unit};
    if (!wants(kPairShares)) return found;
    const uint64_t information = shares[diagonal + sums[kPairCount]] - total;
    found.squares = static_cast<Real>(static_cast<uint32_t>(total >> kInformationBits));
    found.information =
        static_cast<Real>(information % (uint64_t{1} << kInformationBits)) * information_unit;
    return found;
  }

 private:
  /// The lower level and the higher.
  [[nodiscard]] GPUFILTER_HD std::array<uint32_t, 2> ends(const Direction& direction,
                                                          int corner) const {
    const Indexed<const Level> cells(levels.data);
    const uint32_t first = cells[corner + direction.first];
    const uint32_t second = cells[corner + direction.second];
    return {std::min(first, second), std::max(first, second)};
  }

  void set_directions(const Window& window, int distance) {
    const int down = distance * levels.pitch;
    const int columns = window.width - distance;
    const int rows = window.height - distance;
    directions = {{{0, distance, columns, window.height},
                   {down, distance, columns, rows},
                   {down, 0, window.width, rows},
                   {down + distance, 0, columns, rows}}};
    for (Direction& direction : directions) {
      if (direction.columns <= 0 || direction.rows <= 0) direction = {};
    }
  }

  std::vector<uint32_t> nearness_table() {
    const double scale = fixed_point_scale(diagonal, 32);
    nearness_unit = static_cast<float>(1 / scale);
    std::vector<uint32_t> table(level_count);
    for (int gap = 0; gap < level_count; ++gap) table[gap] = std::lround(scale / (1 + gap * gap));
    return table;
  }

  /// A pair on the diagonal counts twice in one place, and any other once in each of two.
  std::vector<uint64_t> share_table() {
    const double scale = fixed_point_scale(n_log_n(2.0 * diagonal), kInformationBits);
    information_unit = static_cast<float>(1 / scale);
    const auto entry = [&](uint64_t count) {
      return (count * count << kInformationBits) +
             std::llround(n_log_n(static_cast<double>(count)) * scale);
    };
    std::vector<uint64_t> table(size_t{2} * diagonal);
    for (int count = 0; count < diagonal; ++count) {
      table[count] = 2 * entry(count);
      table[diagonal + count] = entry(uint64_t{2} * count);
    }
    return table;
  }
};

/// The formula's mean over the directions that have pairs, or NaN.
template <class Real, class Type>
GPUFILTER_HD Real mean_of(const Type& formula,
                          const std::array<Cooccurrence<Real>, kDirections>& matrices) {
  Real total = 0;
  Real count = 0;
  unrolled<kDirections>([&](int direction) {
    const bool empty = matrices[direction].sums[kPairCount] == 0;
    add_unless(empty, total, formula(matrices[direction]));
    add_unless<Real>(empty, count, 1);
  });
  return total / count;
}

}  // namespace gpufilter::pair_steps
