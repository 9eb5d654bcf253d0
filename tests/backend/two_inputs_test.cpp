// Correlation and the guided filter.
#include <cmath>

#include "tests/backend/fixture.h"

namespace gpufilter::test {
namespace {

using reference::kNan;

/// Two bands that share hills of about `relief`, and each have their own noise and voids.
Bands related_bands(Random& random, const Encoding& first, const Encoding& second, Size size,
                    Real base, double relief) {
  const auto band = [&](const Encoding& encoding) {
    return drawn(encoding, size, [&](int64_t x, int64_t y) {
      if (encoding.nodata && random.chance(0.03)) return kNan;
      const double hills =
          std::sin(0.3 * static_cast<double>(x)) * std::cos(0.2 * static_cast<double>(y));
      return base + relief * (hills + random.fraction()) / 3;
    });
  };
  return {band(first), band(second)};
}

// About their means the cells valid in both are -1, 0, 1 and -1, 1, 0.
TEST_P(BackendTest, CorrelationIsPearsonsOverTheCellsValidInBoth) {
  const Raster first = raster_of({DataType::float32}, 5, {1, 50, 2, 3, kNan});
  const auto result = [&](double scale) {
    const Encoding encoding{.type = DataType::uint8, .nodata = 0, .scale = scale, .offset = 7};
    return filtered(filter_of("correlation,with=2,size=9x1"),
                    Bands{first, raster_of(encoding, 5, {4, kNan, 6, 5, 90})});
  };
  EXPECT_NEAR(result(1).value(2, 0), 0.5, 1e-6);
  EXPECT_NEAR(result(-3).value(2, 0), -0.5, 1e-6);
  EXPECT_TRUE(std::isnan(result(1).value(1, 0)));
}

// Both windows have mean 1 and variance 1, so a = 1/4 and b = 3/4. Against the guide, whose
// variance is 4, the covariance is -2, so a = -2/7 and b = 1 + 4/7.
TEST_P(BackendTest, TheGuidedFilterFitsALineInEachWindow) {
  const Bands bands{raster_of({DataType::uint8}, 2, {0, 2}),
                    raster_of({.type = DataType::int16, .scale = 0.5}, 2, {8, 0})};
  EXPECT_NEAR(filtered(filter_of("guided,epsilon=3"), bands).value(1, 0), 1.25, 1e-6);
  EXPECT_NEAR(filtered(filter_of("guided,epsilon=3,with=2"), bands).value(1, 0), 11.0 / 7, 1e-6);
}

TEST_P(BackendTest, ABandMayBeItsOwnSecondInput) {
  const Raster source = make_raster(random(), with_nodata(DataType::int16), {0, 0, 40, 20},
                                    Pattern::speckle, Voids::scattered);
  check(filter_of("correlation,with=1"), source);
  check(filter_of("guided,epsilon=50,with=1"), source);
}

TEST_P(BackendTest, TwoInputsAreRightInSmallAndLargeWindowsOfEveryShape) {
  for (const Window& window : {square(9), rectangle(63, 3), rectangle(3, 63), rectangle(65, 3),
                               rectangle(5, 65), rectangle(301, 1), circle(6), annulus(8, 5)}) {
    for (const DataType type : {DataType::uint8, DataType::float32, DataType::float64}) {
      Encoding second = with_nodata(random().pick(kOneOfEachWidth));
      second.scale = random().pick({1.0, -0.25});
      const Encoding first = random().chance(0.5) ? with_nodata(type) : Encoding{type};
      const Bands bands =
          related_bands(random(), first, second, {window.width + 12, window.height + 8}, 100, 90);
      for (const Name name : {"correlation", "guided"}) {
        Filter filter = random_filter(random(), name, type, 1);
        filter.window = window;
        filter.numbers["with"] = 2;
        if (filter.nodata == NodataPolicy::propagate) filter.nodata = NodataPolicy::ignore;
        check(filter, bands);
        check_tiles({filter}, bands);
      }
    }
  }
}

TEST_P(BackendTest, TwoInputsWorkInWindowsThatAreLargeBothWays) {
  const auto bands = [&](Size size) {
    return related_bands(random(), with_nodata(DataType::uint16), {DataType::float32}, size, 30000,
                         30000);
  };
  check(filter_of("correlation,with=2,size=63"), bands({90, 70}));
  check(filter_of("correlation,with=2,size=65"), bands({90, 70}));
  check(filter_of("correlation,with=2,radius=40,shape=circle"), bands({90, 85}));
  check(filter_of("correlation,with=2,size=4097x3"), bands({4200, 4}));
  check(filter_of("correlation,with=2,size=3x4097"), bands({4, 4200}));
  check(filter_of("guided,with=2,epsilon=1e6,size=65,edge=reflect"), bands({24, 18}));
  check(filter_of("guided,with=2,epsilon=1e6,size=4097x1,edge=wrap"), bands({40, 3}));
}

TEST_P(BackendTest, TwoInputsKeepCentimetresOnHighGround) {
  for (const auto& [type, base, relief] : {std::tuple{DataType::float32, 8000.0L, 0.05},
                                           {DataType::float64, 1e9L, 0.05},
                                           {DataType::int64, 0x1p40L, 50.0}}) {
    const Bands bands = related_bands(random(), with_nodata(type), {type}, {72, 14}, base, relief);
    for (const Window& window : {square(3), square(9), rectangle(65, 3), circle(3)}) {
      check(with_window("correlation,with=2", window), bands);
      check(with_window("guided,epsilon=1e-4", window), bands);
      check(with_window("guided,epsilon=1e-6,with=2", window), bands);
    }
  }
}

// Sums that pass through the land, or start from a cell of it, must leave nothing in the lake.
TEST_P(BackendTest, AConstantPatchHasNoCorrelationAndStaysLevelWhenGuided) {
  for (const DataType type : {DataType::uint16, DataType::float32, DataType::float64}) {
    Bands bands = related_bands(random(), {type}, {type}, {160, 24}, 3000, 3000);
    for_each_piece({15, 5, 140, 16}, {1, 1},
                   [&](const Rect& cell) { bands[0].set(cell.x, cell.y, 1873.37); });
    const Bands swapped{bands[1], bands[0]};
    for (const Window& window : {square(3), square(7), rectangle(65, 3), circle(3)}) {
      for (const Bands& pair : {bands, swapped}) {
        const Filter correlation = with_window("correlation,with=2", window);
        EXPECT_TRUE(std::isnan(filtered(correlation, pair).value(85, 12)));
        check(correlation, pair);
        check(with_window("guided,epsilon=0.01,with=2", window), pair);
      }
    }
  }
}

TEST_P(BackendTest, AnInfinityInTheSecondInputAffectsOnlyTheWindowsThatHoldIt) {
  Bands bands = related_bands(random(), {DataType::uint8}, {DataType::float32}, {80, 20}, 100, 90);
  bands[1].set(5, 4, reference::kInfinity);
  bands[1].set(32, 15, 1e15);
  for (const Window& window : {square(5), circle(3), rectangle(65, 1)}) {
    check(with_window("correlation,with=2", window), bands);
    check(with_window("guided,epsilon=10,with=2", window), bands);
  }
}

}  // namespace
}  // namespace gpufilter::test
