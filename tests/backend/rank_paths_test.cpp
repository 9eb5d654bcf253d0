// Medians among voids, and large windows of each kind that the GPU tests in its own way.
#include <cmath>
#include <limits>

#include "tests/backend/fixture.h"

namespace gpufilter::test {
namespace {

constexpr std::array kNetworkSides{3, 5, 7, 9, 11};
constexpr std::array kNetworkTypes{DataType::uint8,  DataType::int8,  DataType::uint16,
                                   DataType::int16,  DataType::int32, DataType::uint32,
                                   DataType::float32};

// The raster has room for patches of threads that touch no edge.
TEST_P(BackendTest, SmallMediansAmongVoidsAreExact) {
  for (const int side : kNetworkSides) {
    for (const DataType type : kNetworkTypes) {
      for (const Voids voids : {Voids::specks, Voids::scattered, Voids::most}) {
        Filter filter = random_filter(random(), "median", type, 1);
        filter.window = square(side);
        filter.type.reset();
        filter.nodata = random().pick({NodataPolicy::ignore, NodataPolicy::fill, filter.nodata});
        Encoding encoding = random_encoding(random(), type);
        if (!encoding.may_be_invalid()) encoding.masked = true;
        const Rect rect{0, 0, random().between(70, 140), random().between(70, 100)};
        const Pattern pattern =
            random().pick({Pattern::noise, Pattern::extremes, Pattern::terrain});
        check(filter, make_raster(random(), encoding, rect, pattern, voids));
      }
    }
  }
}

// The GPU pads windows with the type's two ends, and must not take real ones for those.
TEST_P(BackendTest, AWindowOfOnlyTheTypesEndsIsNotEmpty) {
  constexpr Real kVoid = std::numeric_limits<Real>::quiet_NaN();
  for (const int side : kNetworkSides) {
    std::vector<Real> cells(40 * 40, kVoid);
    cells[20 * 40 + 20] = 0;
    cells[21 * 40 + 21] = 65535;
    const Raster source = raster_of(with_nodata(DataType::uint16), 40, cells);
    const Filter filter = make_filter("median", square(side), NodataPolicy::fill);
    EXPECT_EQ(filtered(filter, source).value(20, 21), 32768);
    check(filter, source);
  }
}

TEST_P(BackendTest, MeansOfTheMiddleTwoRoundOnceAndAvoidNodata) {
  constexpr Real kTiny = std::numeric_limits<float>::denorm_min();
  constexpr Real kHuge = std::numeric_limits<float>::max();
  constexpr Real kInfinite = std::numeric_limits<Real>::infinity();
  const std::vector<Real> integers{-128, -22, -3, 0, 19, 20, 21, 21, 22, 23, 127};
  const std::vector<Real> floats{-kInfinite, -kHuge, -kTiny, kTiny, 2 * kTiny, 5 * kTiny, 20,
                                 21,         21,     22,     3e38F, kHuge,     kInfinite};
  for (const DataType type : {DataType::int8, DataType::int32, DataType::float32}) {
    for (const Window& window : {square(3), rectangle(3, 1), square(5)}) {
      std::vector<Real> cells(90 * 70);
      for (Real& cell : cells) {
        cell = random().chance(0.6) ? 21 : random().pick(is_float(type) ? floats : integers);
      }
      check(make_filter("median", window, NodataPolicy::fill),
            raster_of(with_nodata(type), 90, cells));
    }
  }
}

// A patch of under 256 cells a side lists its places in bytes. The widths lie on both sides of
// that. The ellipses are no rings, though the second is only a few cells short of one.
TEST_P(BackendTest, LargePercentilesAreExactInEveryKindOfWindow) {
  for (const Window& window :
       {circle(21.5), circle(64), annulus(30, 9), annulus(64, 20), rectangle(129, 41),
        rectangle(41, 129), ellipse(30, 22), ellipse(25, 24.9)}) {
    for (const int width : {127, 128, 150}) {
      Filter filter = make_filter("percentile", window, NodataPolicy::fill);
      filter.numbers["q"] = random().pick({50.0, 50.0, 12.5, 99.9});
      const Encoding encoding = with_nodata(random().pick({DataType::uint16, DataType::float32}));
      const Pattern pattern = random().pick({Pattern::noise, Pattern::terrain});
      check(filter,
            make_raster(random(), encoding, {0, 0, width, 190 - width}, pattern, Voids::scattered));
    }
  }
}

// Small enough to run under compute-sanitizer's racecheck.
TEST_P(BackendTest, EveryKernelOfRanksAmongVoids) {
  for (const DataType type : {DataType::uint8, DataType::int16, DataType::float32}) {
    Encoding encoding = with_nodata(type);
    encoding.masked = type == DataType::int16;
    const Raster source =
        make_raster(random(), encoding, {0, 0, 71, 70}, Pattern::noise, Voids::scattered);
    for (const int side : kNetworkSides) {
      check(make_filter("median", square(side), NodataPolicy::fill, EdgePolicy::reflect), source);
    }
  }
  const Raster strip = make_raster(random(), with_nodata(DataType::uint16), {0, 0, 130, 9},
                                   Pattern::terrain, Voids::scattered);
  for (const Window& window : {circle(22), circle(64), rectangle(129, 41), ellipse(25, 20)}) {
    Filter filter = make_filter("percentile", window);
    filter.numbers["q"] = 30;
    check(filter, strip);
  }
}

}  // namespace
}  // namespace gpufilter::test
