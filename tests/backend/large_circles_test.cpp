// Circles and annuli of thousands of cells across, whose answers are known without the reference.
#include <cmath>
#include <cstdlib>

#include "tests/backend/fixture.h"
#include "tests/reference/check.h"

namespace gpufilter::test {
namespace {

constexpr int kRadius = 2048;

/// Of a window's cells: how many there are, and the share that lie right of its centre, without and
/// with Gaussian weights.
struct Shares {
  double cells = 0;
  double right = 0;
  double right_weight = 0;
};

/// `inner` is negative for a circle.
Shares shares_of(int inner, double sigma) {
  const auto bell = [&](int d) { return std::exp(-0.5 * d * d / (sigma * sigma)); };
  // The weight of a column's cells that lie less than each distance from the centre's row.
  std::vector<double> within{0, 1};
  for (int dy = 1; dy <= kRadius; ++dy) within.push_back(within.back() + 2 * bell(dy));
  Shares shares;
  double weight = 0;
  for (int dx = -kRadius; dx <= kRadius; ++dx) {
    const auto end_of = [&](int radius) {
      return std::abs(dx) > radius ? 0 : static_cast<int>(std::sqrt(radius * radius - dx * dx)) + 1;
    };
    const int first = end_of(inner);
    const int end = end_of(kRadius);
    const double cells = 2 * (end - first) - (first == 0 ? 1 : 0);
    const double own = bell(dx) * (within[end] - within[first]);
    shares.cells += cells;
    weight += own;
    shares.right += dx > 0 ? cells : 0;
    shares.right_weight += dx > 0 ? own : 0;
  }
  return {shares.cells, shares.right / shares.cells, shares.right_weight / weight};
}

// The edge policy makes a step of two cells: the left one fills the window but for its right part.
// No 32-bit sum takes these windows, and no double their squares.
TEST_P(BackendTest, TheLargestCirclesOverAStepGiveTheirKnownValues) {
  constexpr double kLeft = 65535;
  constexpr double kRight = 65530;
  constexpr double kStep = kRight - kLeft;
  const auto result = [&](Name name, const Window& window, DataType type) {
    const Filter filter = make_filter(name, window, NodataPolicy::ignore, EdgePolicy::nearest);
    return static_cast<double>(filtered(filter, raster_of({type}, 2, {kLeft, kRight})).value(0, 0));
  };
  const Window disc = circle(kRadius);
  const double sigma = make_filter("gaussian", disc).sigma.x;
  const auto [cells, right, right_weight] = shares_of(-1, sigma);
  EXPECT_NEAR(result("sum", disc, DataType::uint16) / cells, kLeft + right * kStep, 2e-6 * kLeft);
  const double variance = right * (1 - right) * kStep * kStep;
  EXPECT_NEAR(result("variance", disc, DataType::uint16), variance, 1e-4 * variance);
  EXPECT_NEAR(result("gaussian", disc, DataType::float64), kLeft + right_weight * kStep,
              1e-12 * kLeft);

  const Window ring = annulus(kRadius, 2000);
  EXPECT_EQ(result("count", ring, DataType::uint16), shares_of(2000, sigma).cells);
  EXPECT_EQ(result("min", ring, DataType::float32), kRight);
}

// The CPU takes windows of over 128 columns in slices.
TEST_P(BackendTest, WideCirclesAreAccurateAndHaveTheSameBitsInAnyTile) {
  const Raster source = make_raster(random(), with_nodata(DataType::float64), {0, 0, 300, 40},
                                    Pattern::noise, Voids::scattered);
  for (const Name name : {"mean", "stddev", "max", "gaussian"}) {
    for (const Window& window : {ellipse(140, 30), annulus(70, 61)}) {
      const std::vector chain{make_filter(name, window)};
      check(chain.front(), source);
      const Plan plan(chain, source.encoding(), source.rect().size());
      const Raster whole = run(backend(), plan, source, source.rect());
      const Raster part = run(backend(), plan, source, {151, 7, 37, 20});
      EXPECT_EQ(reference::differences(whole.view(), part.view()), "") << describe(chain, source);
    }
  }
}

}  // namespace
}  // namespace gpufilter::test
