#include "tests/reference/texture.h"

#include <algorithm>
#include <map>
#include <utility>

#include "tests/reference/accuracy.h"

namespace gpufilter::reference {
namespace {

/// P(i, j), where it isn't 0.
using Cooccurrence = std::map<std::pair<int, int>, Real>;

/// The definition is in doubles, so a value on the border of two levels has only one right level.
int grey_level(const Surroundings& around, Real stored) {
  const Encoding& encoding = around.encoding();
  const auto in_doubles = [&](double cell) { return cell * encoding.scale + encoding.offset; };
  const double low = around.given("low").value_or(std::min(in_doubles(0), in_doubles(256)));
  const double high = around.given("high").value_or(std::max(in_doubles(0), in_doubles(256)));
  const auto levels = static_cast<double>(around.number("levels"));
  const double level = levels * (in_doubles(static_cast<double>(stored)) - low) / (high - low);
  return static_cast<int>(std::clamp(std::floor(level), 0.0, levels - 1));
}

Cooccurrence cooccurrence(const std::vector<Sample>& cells, const std::vector<int>& levels,
                          int right, int down) {
  const auto position = [](const Sample& cell) { return std::pair{cell.dy, cell.dx}; };
  Cooccurrence matrix;
  Real total = 0;
  for (size_t one = 0; one < cells.size(); ++one) {
    const std::pair wanted{cells[one].dy + down, cells[one].dx + right};
    const auto partner = std::ranges::lower_bound(cells, wanted, {}, position);
    if (partner == cells.end() || position(*partner) != wanted) continue;
    const int i = levels[one];
    const int j = levels[partner - cells.begin()];
    ++matrix[{i, j}];
    ++matrix[{j, i}];
    total += 2;
  }
  for (auto& [pair, share] : matrix) share /= total;
  return matrix;
}

Real haralick_measure(const Surroundings& around, const Cooccurrence& matrix) {
  const auto sum = [&](const auto& term) {
    Real total = 0;
    for (const auto& [pair, p] : matrix) total += p * term(Real(pair.first), Real(pair.second), p);
    return total;
  };
  const auto is = [&](const char* name) { return around.measures(name); };
  if (is("contrast")) return sum([](Real i, Real j, Real) { return (i - j) * (i - j); });
  if (is("dissimilarity")) return sum([](Real i, Real j, Real) { return std::abs(i - j); });
  if (is("homogeneity")) {
    return sum([](Real i, Real j, Real) { return 1 / (1 + (i - j) * (i - j)); });
  }
  if (is("asm")) return sum([](Real, Real, Real p) { return p; });
  if (is("entropy")) return sum([](Real, Real, Real p) { return -std::log(p); });
  const Real mean = sum([](Real i, Real, Real) { return i; });
  if (is("mean")) return mean;
  const Real variance = sum([&](Real i, Real, Real) { return (i - mean) * (i - mean); });
  if (is("variance")) return variance;
  if (variance == 0) return 1;
  return sum([&](Real i, Real j, Real) { return (i - mean) * (j - mean); }) / variance;
}

}  // namespace

Expected texture_of(const Surroundings& around, const std::vector<Sample>& cells) {
  std::vector<int> levels;
  levels.reserve(cells.size());
  for (const Sample& cell : cells) levels.push_back(grey_level(around, cell.stored));

  const auto d = static_cast<int>(around.number("distance"));
  Real total = 0;
  int directions = 0;
  for (const auto& [right, down] : {std::pair{d, 0}, {d, -d}, {0, -d}, {-d, -d}}) {
    const Cooccurrence matrix = cooccurrence(cells, levels, right, down);
    if (matrix.empty()) continue;
    total += haralick_measure(around, matrix);
    ++directions;
  }
  if (directions == 0) return {};
  const Real value = total / directions;
  if (around.measures("entropy")) return Expected::near(value, value > 0 ? kEntropyAccuracy : 0);
  // Its terms may be added up in fixed point.
  if (around.measures("homogeneity"))
    return Expected::near(value, kSingleAccuracy * std::max<Real>(value, 0.25));
  return Expected::near(value, kSingleAccuracy * (around.measures("correlation") ? 1 : value));
}

}  // namespace gpufilter::reference
