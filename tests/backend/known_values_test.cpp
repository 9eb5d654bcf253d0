// Values worked out by hand, most of them for faults that users of other tools have reported.
#include <cmath>

#include "tests/backend/fixture.h"
#include "tests/reference/check.h"

namespace gpufilter::test {
namespace {

using reference::kNan;

/// 1 to 9 in three rows, times `step`, plus `base`.
Raster one_to_nine(DataType type, Real base = 0, Real step = 1) {
  std::vector<Real> values;
  for (int value = 1; value <= 9; ++value) values.push_back(base + value * step);
  return raster_of({type}, 3, values);
}

TEST_P(BackendTest, ALastBlockShorterThanTheHaloSeesTheRowsAboveIt) {
  std::vector<Real> rows;
  for (int row = 0; row < 17; ++row) rows.insert(rows.end(), 20, row);
  const Raster source = raster_of({DataType::uint8}, 20, rows);
  const Plan plan(std::vector{make_filter("mean", square(15))}, source.encoding(), {20, 17});
  EXPECT_EQ(run(backend(), plan, source, {0, 16, 20, 1}).value(10, 16), 12.5);
}

TEST_P(BackendTest, OneNanDoesNotSpoilARunningSum) {
  const Raster result = filtered(make_filter("mean", rectangle(3, 1), NodataPolicy::propagate),
                                 raster_of({DataType::float32}, 6, {1, kNan, 1, 1, 1, 1}));
  for (int x = 0; x < 3; ++x) EXPECT_TRUE(std::isnan(result.value(x, 0)));
  for (int x = 3; x < 6; ++x) EXPECT_EQ(result.value(x, 0), 1);
}

TEST_P(BackendTest, AnUndeclaredNanIsSkipped) {
  Raster source = one_to_nine(DataType::float32);
  source.set(1, 1, kNan);
  EXPECT_EQ(filtered(make_filter("sum", square(3), NodataPolicy::fill), source).value(1, 1), 40);
}

TEST_P(BackendTest, VarianceDoesNotCancel) {
  const Filter stddev = make_filter("stddev", square(3));
  EXPECT_NEAR(filtered(stddev, one_to_nine(DataType::float32, 8000, 0.125)).value(1, 1), 0.3227486,
              1e-7);
  EXPECT_NEAR(filtered(stddev, one_to_nine(DataType::float64, 1e9)).value(1, 1), 2.5819889, 1e-7);
}

TEST_P(BackendTest, IntegersDoNotPassThroughFloat32) {
  const Raster source = one_to_nine(DataType::int32, 16777208);
  EXPECT_EQ(filtered(make_filter("max", square(3)), source).value(1, 1), 16777217);
}

TEST_P(BackendTest, AKernelIsNeitherFlippedNorNormalised) {
  const Raster source = one_to_nine(DataType::uint8);
  const auto convolved = [&](const std::vector<double>& weights) {
    return filtered(make_filter("convolve", kernel(3, 3, weights)), source).value(1, 1);
  };
  EXPECT_EQ(convolved({1, 0, 0, 0, 0, 0, 0, 0, 0}), 1);
  EXPECT_EQ(convolved({-2, 0, 0, 0, 0, 0, 0, 0, 2}), 16);
}

TEST_P(BackendTest, TransparentBlackDoesNotBleed) {
  Raster source = raster_of({.type = DataType::uint8, .masked = true}, 3, {0, 200, 200});
  source.set_mask(0, 0, 0);
  EXPECT_EQ(filtered(make_filter("mean", rectangle(3, 1)), source).value(1, 0), 200);
}

TEST_P(BackendTest, MajorityKeepsTheClassesAndTiesGoToTheSmallest) {
  const Raster source = raster_of({DataType::uint8}, 3, {42, 11, 42, 11, 42, 11, 11, 42, 11});
  const Raster result = filtered(make_filter("mode", square(3)), source);
  EXPECT_EQ(result.value(1, 1), 11);
  EXPECT_EQ(result.value(0, 0), 11);
}

// Orfeo Toolbox's Despeckle gives these. The reference must agree with them too.
TEST_P(BackendTest, SpeckleFiltersGiveOrfeosValues) {
  const Raster source = raster_of({DataType::float32}, 3, {1, 1, 1, 1, 10, 1, 1, 1, 1});
  for (const auto& [name, value] :
       {std::pair{"lee", 6.44444}, {"kuan", 4.22222}, {"frost", 2.26691}, {"gamma_map", 10}}) {
    EXPECT_NEAR(filtered(make_filter(name, square(3)), source).value(1, 1), value, 1e-5);
    check(make_filter(name, square(3)), source);
  }
}

// Eight ones around a 4 have m = 4/3 and s² = 1. With 2 looks, Ci² = 9/16 lies between Cu² and
// twice that, so a = 24 and b = 21. The estimate is the positive root of (a/m)R² − bR − looks·c =
// 0, which is 18R² − 21R − 8 = 0.
TEST_P(BackendTest, GammaMapSolvesItsQuadraticBetweenTheThresholds) {
  const Raster source = raster_of({DataType::float32}, 3, {1, 1, 1, 1, 4, 1, 1, 1, 1});
  Filter filter = make_filter("gamma_map", square(3));
  filter.numbers["looks"] = 2;
  EXPECT_NEAR(filtered(filter, source).value(1, 1), 1.4691788, 1e-6);
  check(filter, source);
}

TEST_P(BackendTest, GammaMapCountsANegativeNumberUnderItsRootAsZero) {
  const Raster source = raster_of({DataType::float32}, 3, {1, 1, 1, 1, -0.6, 1, 1, 1, 1});
  Filter filter = make_filter("gamma_map", square(3));
  filter.numbers["looks"] = 4;
  EXPECT_NEAR(filtered(filter, source).value(1, 1), 0.13033, 1e-5);
  check(filter, source);
}

TEST_P(BackendTest, IntegerResultsRoundHalfAwayFromZeroAndSaturate) {
  const auto first = [&](Name name, const std::vector<Real>& pair) {
    Filter filter = make_filter(name, rectangle(3, 1));
    filter.type = DataType::int8;
    return filtered(filter, raster_of({DataType::int8}, 2, pair)).value(0, 0);
  };
  for (const Name name : {"median", "mean"}) {
    EXPECT_EQ(first(name, {2, 3}), 3);
    EXPECT_EQ(first(name, {-2, -3}), -3);
    EXPECT_EQ(first(name, {-128, 127}), -1);
  }
  EXPECT_EQ(first("sum", {100, 100}), 127);
  EXPECT_EQ(first("sum", {-100, -100}), -128);
}

TEST_P(BackendTest, RoundingIsExactBesideAHalfAndAtTheEndsOf32Bits) {
  const Raster source = raster_of({DataType::float64}, 6,
                                  {0.5 - 0x1p-54, 0.5, -0.5, 2147483647.5, -2147483648.5, 1e10});
  const auto rounded = [&](DataType type) {
    Filter filter = make_filter("mean", square(1));
    filter.type = type;
    const Raster result = filtered(filter, source);
    std::vector<Real> cells(6);
    for (int x = 0; x < 6; ++x) cells[x] = result.value(x, 0);
    return cells;
  };
  EXPECT_EQ(rounded(DataType::int32),
            (std::vector<Real>{0, 1, -1, INT32_MAX, INT32_MIN, INT32_MAX}));
  EXPECT_EQ(rounded(DataType::uint32), (std::vector<Real>{0, 1, 0, 0x1p31, 0, UINT32_MAX}));
}

TEST_P(BackendTest, AValidResultMovesOffNodataToTheNearestValue) {
  Filter filter = make_filter("mean", rectangle(3, 1));
  filter.type = DataType::uint8;
  const Raster result =
      filtered(filter, raster_of(with_nodata(DataType::uint8), 4, {20, 22, 22, 18}));
  EXPECT_EQ(result.value(1, 0), 22);
  EXPECT_EQ(result.value(2, 0), 20);

  filter.info = &find_filter("sum");
  const Raster saturated = raster_of({.type = DataType::uint8, .nodata = 255}, 2, {200, 200});
  EXPECT_EQ(filtered(filter, saturated).value(0, 0), 254);
}

TEST(Checker, ReportsAWrongValueAndAWrongValidity) {
  const Raster source = raster_of({DataType::float32}, 2, {1000, 3000});
  const auto accepts = [&](Real value) {
    const Raster result = raster_of({DataType::float32}, 2, {2000, value});
    return reference::mismatches(make_filter("mean", square(3)),
                                 {source.encoding(), {2, 1}, source.view()}, result.view())
        .empty();
  };
  EXPECT_TRUE(accepts(2000.005));
  EXPECT_FALSE(accepts(2000.007));
  EXPECT_FALSE(accepts(kNan));
}

// The only cell is valid, and its ring lies outside the raster, which doesn't propagate.
TEST_P(BackendTest, AnEmptyWindowCountsZeroUnderPropagate) {
  const Raster source = raster_of({DataType::float32}, 1, {7});
  const Filter count = make_filter("count", annulus(2, 1), NodataPolicy::propagate);
  EXPECT_EQ(filtered(count, source).value(0, 0), 0);
}

}  // namespace
}  // namespace gpufilter::test
