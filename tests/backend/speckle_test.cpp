// Speckle filters on radar's kinds and sizes of values.
#include <cmath>
#include <format>

#include "core/plan/planner.h"
#include "tests/backend/fixture.h"
#include "tests/reference/check.h"

namespace gpufilter::test {
namespace {

using reference::kNan;

constexpr std::array kSpeckleFilters{"lee",         "kuan",      "gamma_map", "frost",
                                     "refined_lee", "lee_sigma", "quegan"};

/// Three dates of fields with slanting borders, a bright block and point targets, under two looks
/// of speckle. `stored` gives the cell for an intensity of about 1.
template <class Stored>
Bands radar_scene(Random& random, const Encoding& encoding, const Stored& stored) {
  const auto cell = [&](int64_t x, int64_t y) -> Real {
    if (encoding.nodata && random.chance(0.01)) return kNan;
    double field = (x + y) / 13 % 2 == (x - y + 99) / 17 % 2 ? 1 : 0.2;
    if ((std::abs(x - 20) < 3 && std::abs(y - 9) < 2) || random.chance(0.005)) field = 300;
    return stored(-field * std::log((1 - random.fraction()) * (1 - random.fraction())) / 2);
  };
  return {drawn(encoding, {44, 20}, cell), drawn(encoding, {44, 20}, cell),
          drawn(encoding, {44, 20}, cell)};
}

TEST_P(BackendTest, TheSelectiveLeeFiltersGiveTheirKnownValues) {
  for (const DataType type : {DataType::uint8, DataType::float32, DataType::float64}) {
    const Raster source = jumble(type, 1);
    for (const auto& [text, value] :
         {std::pair{"refined_lee", 5.82884}, {"lee_sigma,looks=4", 6.92105}}) {
      EXPECT_NEAR(filtered(filter_of(text), source).value(10, 10), value, 1e-5) << text;
      check(filter_of(text), source);
    }
  }
}

// Each raster is a plane, so the two sides of the steepest pair are equally near the middle.
TEST_P(BackendTest, RefinedLeeTakesTheFirstPairAndItsSecondSideOnATie) {
  const auto middle = [&](int right, int down) {
    const Raster plane = floats_of(
        {7, 7}, [&](int64_t x, int64_t y) { return 900 + 9 * (right * (x - 3) + down * (y - 3)); });
    return filtered(filter_of("refined_lee"), plane).value(3, 3);
  };
  // Both diagonals tie with W/E in the first two, and with N/S in the third.
  EXPECT_NEAR(middle(1, 0), 907.860, 1e-3) << "the east";
  EXPECT_NEAR(middle(-1, 0), 892.598, 1e-3) << "the east";
  EXPECT_NEAR(middle(0, 1), 902.162, 1e-3) << "the south-west";
  EXPECT_NEAR(middle(1, 1), 908.754, 1e-3) << "the south-east";
}

TEST_P(BackendTest, LeeSigmaKeepsTargetsAndTheBrightCellsBesideThem) {
  const Raster source = raster_of({DataType::float32}, 5,
                                  {50, 60, 1, 1, 1,  //
                                   70, 80, 1, 1, 1,  //
                                   90, 1, 55, 65, 1});
  const auto is_kept = [&](const char* text, int x, int y) {
    return filtered(filter_of(text), source).value(x, y) == source.value(x, y);
  };
  EXPECT_TRUE(is_kept("lee_sigma,bright=49", 1, 1));
  EXPECT_TRUE(is_kept("lee_sigma,bright=49", 2, 2));
  EXPECT_FALSE(is_kept("lee_sigma,bright=49", 3, 2));
  EXPECT_FALSE(is_kept("lee_sigma,bright=50", 1, 1));
  EXPECT_FALSE(is_kept("lee_sigma", 1, 1));
}

// In the middle the means are 2, 20 and 0, and the ratios 2 and a half; the last date has none.
TEST_P(BackendTest, QueganTakesTheRatiosOfTheDatesThatHaveOne) {
  const auto date = [](const std::vector<Real>& cells) {
    return raster_of({DataType::float32}, 3, cells);
  };
  const auto middle = [&](const char* text, const Bands& dates) {
    return filtered(with_window(text, rectangle(3, 1)), dates).value(1, 0);
  };
  const Raster zeros = date({0, 0, 0});
  const Raster holed = date({5, kNan, 7});
  EXPECT_NEAR(middle("quegan", {date({1, 4, 1}), date({25, 10, 25}), zeros, holed}), 2.5, 1e-6);
  EXPECT_NEAR(middle("quegan,nodata=propagate", {date({1, 4, 1}), holed}), 4, 1e-6);
  EXPECT_NEAR(middle("quegan,nodata=fill", {holed, date({1, 4, 1})}), 12, 1e-5);
  EXPECT_NEAR(middle("quegan,nodata=fill", {holed, zeros}), 6, 1e-6);
}

TEST_P(BackendTest, OnePlanFiltersEveryDateOfALongSeries) {
  const Rect rect{0, 0, 19, 7};
  const Filter filter = filter_of("quegan,size=3");
  for (const int count : {2, 9, 256}) {
    Bands bands;
    Planner planner;
    std::vector<PlaneId> dates;
    for (int band = 1; band <= count; ++band) {
      bands.push_back(make_raster(random(), with_nodata(DataType::uint16), rect, Pattern::speckle,
                                  Voids::scattered));
      dates.push_back(planner.source(band, bands.back().encoding()));
    }
    std::vector<PlaneId> planes(count);
    std::ranges::transform(dates, planes.begin(),
                           [&](PlaneId date) { return planner.apply(filter, date, dates); });
    const std::vector<Raster> results =
        run_all(backend(), std::move(planner).finish(rect.size(), planes), bands, rect);
    for (const int index : {0, count / 2, count - 1}) {
      Bands own_first = bands;
      std::swap(own_first[0], own_first[index]);
      EXPECT_EQ(faults_in(results[index], filter, own_first), "") << index << " of " << count;
    }
  }
}

// Orfeo Toolbox's Lee gives 6.44444 for the intensities.
TEST_P(BackendTest, AmplitudesAndDecibelsAreFilteredAsIntensities) {
  const auto middle = [&](const char* text, Real around, Real centre) {
    const Raster source =
        floats_of({3, 3}, [&](int64_t x, int64_t y) { return x == 1 && y == 1 ? centre : around; });
    return filtered(filter_of(text), source).value(1, 1);
  };
  EXPECT_NEAR(middle("lee,values=db", 0, 10), 10 * std::log10(6.44444), 1e-5);
  EXPECT_NEAR(middle("lee,values=amplitude", 1, std::sqrt(10)), std::sqrt(6.44444), 1e-5);
}

TEST_P(BackendTest, EverySpeckleFilterTakesEveryKindOfValue) {
  const Encoding floats{.type = DataType::float32};
  const Encoding hundredths{.type = DataType::int16, .nodata = 0x8000, .scale = -0.01, .offset = 3};
  const auto decibels = [](double value) { return 10 * std::log10(value) - 12; };
  const auto digital = [](double value) { return 400 * std::sqrt(value); };
  const auto packed = [&](double value) { return 300 - 100 * decibels(value); };
  for (const auto& [values, bright, bands] :
       {std::tuple{"db", 3, radar_scene(random(), floats, decibels)},
        {"db", 3, radar_scene(random(), with_nodata(DataType::float64), decibels)},
        {"db", 3, radar_scene(random(), hundredths, packed)},
        {"amplitude", 2000, radar_scene(random(), with_nodata(DataType::uint16), digital)},
        {"amplitude", 2000, radar_scene(random(), {DataType::int32}, digital)},
        {"intensity", 30, radar_scene(random(), floats, std::identity{})}}) {
    for (const Name name : kSpeckleFilters) {
      Filter filter = random_filter(random(), name, bands[0].encoding().type, 4);
      filter.numbers["values"] = filter_of(std::format("lee,values={}", values)).numbers["values"];
      if (name == "lee_sigma") filter.numbers["bright"] = bright;
      check(filter, bands);
      check_tiles({filter}, bands);
    }
  }
}

// The squares of these overflow or underflow a float.
TEST_P(BackendTest, SpeckleFiltersWorkOnTinyAndHugeIntensities) {
  for (const double size : {1e-25, 1e25}) {
    for (const DataType type : {DataType::float32, DataType::float64}) {
      const Bands bands =
          radar_scene(random(), with_nodata(type), [&](double value) { return size * value; });
      for (const Name name : kSpeckleFilters) check(make_filter(name, square(5)), bands);
    }
  }
}

// Scenes are often padded with zeros that are not declared as nodata.
TEST_P(BackendTest, SpeckleFiltersWorkBesideZeroIntensity) {
  for (const auto& [values, zero] :
       {std::pair<Name, Real>{"intensity", 0}, {"amplitude", 0}, {"db", -reference::kInfinity}}) {
    Bands bands = radar_scene(random(), {DataType::float32}, [](double v) { return std::sqrt(v); });
    for_each_piece({0, 0, 12, 20}, {1, 1},
                   [&](const Rect& cell) { bands[0].set(cell.x, cell.y, zero); });
    for (const Name name : kSpeckleFilters) {
      check(filter_of(std::format("{},values={}", name, values)), bands);
    }
  }
}

TEST_P(BackendTest, LeeSigmaAndQueganWorkInLargeWindows) {
  const Bands bands = radar_scene(random(), with_nodata(DataType::float32), std::identity{});
  for (const char* text : {"lee_sigma,size=33,looks=2", "lee_sigma,size=301x3,bright=30,edge=wrap",
                           "lee_sigma,radius=20,shape=annulus,inner=5,looks=3",
                           "quegan,size=4097x3,edge=reflect", "quegan,radius=20,shape=circle"}) {
    check(filter_of(text), bands);
  }
  check(filter_of("lee_sigma,size=301,edge=reflect"), bands, {18, 9, 4, 1});
}

}  // namespace
}  // namespace gpufilter::test
