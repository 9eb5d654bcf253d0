#include "tests/reference/fit.h"

#include <algorithm>
#include <utility>

#include "tests/reference/heights.h"

namespace gpufilter::reference {
namespace {

using Terms = std::array<int64_t, 6>;

Terms terms_at(const Sample& cell) {
  const int64_t x = cell.dx;
  const int64_t y = cell.dy;
  return {1, x, y, x * x, x * y, y * y};
}

/// Whether the cells' first terms are independent modulo a prime, by Gaussian elimination.
bool independent(const std::vector<Sample>& cells, int terms, int64_t prime) {
  std::array<Terms, 6> pivots{};
  int rank = 0;
  for (const Sample& cell : cells) {
    Terms row = terms_at(cell);
    for (int k = 0; k < terms; ++k) {
      if (row[k] == 0) continue;
      if (pivots[k][k] == 0) {
        pivots[k] = row;
        if (++rank == terms) return true;
        break;
      }
      const int64_t lead = row[k];
      for (int j = k; j < terms; ++j) {
        row[j] = (row[j] * pivots[k][k] - pivots[k][j] * lead) % prime;
      }
    }
  }
  return false;
}

/// Exact: no minor is as large as the primes' product, so only 0 is a multiple of them all.
bool fixes_surface(const std::vector<Sample>& cells, int terms) {
  return std::ranges::any_of(std::array{2147483647, 2147483629, 2147483587},
                             [&](int64_t prime) { return independent(cells, terms, prime); });
}

}  // namespace

Derivatives Derivatives::on_ground(const Steps& steps, Real rise) const {
  const Real area =
      Real{steps.column_east} * steps.row_north - Real{steps.column_north} * steps.row_east;
  const auto east = [&](const Interval& across, const Interval& down) {
    return across * (steps.row_north / area) - down * (steps.column_north / area);
  };
  const auto north = [&](const Interval& across, const Interval& down) {
    return down * (steps.column_east / area) - across * (steps.row_east / area);
  };
  return {state,
          east(p, q) * rise,
          north(p, q) * rise,
          east(east(r, s), east(s, t)) * rise,
          north(east(r, s), east(s, t)) * rise,
          north(north(r, s), north(s, t)) * rise};
}

/// By Gram and Schmidt, since the normal equations of a sliver would lose too many digits.
void Fit::solve() {
  const int terms = kind_ == Kind::quadratic ? 6 : 3;
  influences_.clear();
  if (!fixes_surface(layout_, terms)) return;

  const size_t count = layout_.size();
  std::vector<double> weights(count, 1);
  std::vector<Influence> values(count);  // of each orthogonal polynomial, at each cell
  for (size_t i = 0; i < count; ++i) {
    const Sample& cell = layout_[i];
    if (kind_ == Kind::horn) weights[i] = (2 - std::abs(cell.dx)) * (2 - std::abs(cell.dy));
    std::ranges::copy(terms_at(cell), values[i].begin());
  }
  std::array<Influence, 6> polynomials{};
  for (int k = 0; k < terms; ++k) polynomials[k][k] = 1;

  influences_.resize(count);
  for (int k = 0; k < terms; ++k) {
    Influence products{};
    for (size_t i = 0; i < count; ++i) {
      for (int j = k; j < terms; ++j) products[j] += weights[i] * values[i][k] * values[i][j];
    }
    for (size_t i = 0; i < count; ++i) {
      const double share = values[i][k] / products[k];
      for (int j = k + 1; j < terms; ++j) values[i][j] -= products[j] * share;
      for (int j = 0; j <= k; ++j) influences_[i][j] += polynomials[k][j] * weights[i] * share;
    }
    for (int j = k + 1; j < terms; ++j) {
      for (int i = 0; i <= k; ++i) {
        polynomials[j][i] -= polynomials[k][i] * products[j] / products[k];
      }
    }
  }
}

Derivatives Fit::through(const std::vector<Sample>& cells, Kind kind) {
  if (cells.empty()) return {Derivatives::State::singular};
  const auto [least, most] = std::ranges::minmax(cells, {}, &Sample::stored);
  if (overflows(least.stored, most.stored)) return {Derivatives::State::overflowed};

  const auto offset = [](const Sample& cell) { return std::pair(cell.dx, cell.dy); };
  if (kind != kind_ || !std::ranges::equal(cells, layout_, {}, offset, offset)) {
    kind_ = kind;
    layout_ = cells;
    solve();
  }
  if (influences_.empty()) return {Derivatives::State::singular};

  Influence sums{};
  Influence sizes{};
  for (size_t i = 0; i < cells.size(); ++i) {
    const auto height = static_cast<double>(cells[i].stored - least.stored);
    for (size_t j = 0; j < sums.size(); ++j) {
      sums[j] += influences_[i][j] * height;
      sizes[j] += std::abs(influences_[i][j]);
    }
  }
  const Real error = height_error(least.stored, most.stored);
  const auto term = [&](int j) { return Interval::around(sums[j], sizes[j] * error); };
  return {Derivatives::State::fixed, term(1), term(2), term(3) * 2, term(4), term(5) * 2};
}

}  // namespace gpufilter::reference
