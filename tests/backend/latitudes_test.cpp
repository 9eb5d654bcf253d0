// Longitude and latitude, where each row has its own cell size, window and sigma.
#include <string>

#include "core/filters/result_encoding.h"
#include "tests/backend/fixture.h"

namespace gpufilter::test {
namespace {

constexpr Rect kRegion{0, 0, 40, 26};

/// North, south, across the equator, and with south up.
Ground random_region(Random& random) {
  return random.pick(
      {small_globe(78, 1, -1, kRegion.height), small_globe(-50, 1.5, -1, kRegion.height),
       small_globe(30, 0.7, -1.5, kRegion.height), small_globe(45, 1, 1, kRegion.height)});
}

/// With distances in metres if it takes any, and otherwise as `random_filter`.
Filter random_in_metres(Random& random, Name name, DataType type, const Ground& ground) {
  const FilterInfo& info = find_filter(name);
  std::vector<std::string> extents{""};
  if (info.option("radius") != nullptr) extents = {",radius=23m", ",radius=34m"};
  if (info.option("shape") != nullptr) {
    extents.insert(extents.end(),
                   {",radius=26m,shape=circle", ",radius=33m,shape=annulus,inner=12m"});
  } else if (info.option("inner") != nullptr) {
    extents.emplace_back(",radius=52m,inner=17m");
  }
  if (info.option("sigma") != nullptr) {
    extents.insert(extents.end(), {",sigma=7m", ",sigma=9m,size=5", ",sigma=8m,shape=circle"});
  }
  const Filter model = random_filter(random, name, type, 1);
  Filter filter = filter_of(info.example() + random.pick(extents), ground);
  filter.numbers = model.numbers;
  filter.classes = model.classes;
  filter.expression = model.expression;
  filter.ground = ground;
  filter.nodata = model.nodata;
  filter.edge = model.edge;
  filter.type = model.type;
  return filter;
}

Raster random_land(Random& random, DataType type, const Rect& rect) {
  const Encoding encoding = random_encoding(random, type);
  const Pattern pattern = random.pick({Pattern::terrain, Pattern::speckle});
  return make_raster(random, encoding, rect, pattern,
                     random.pick({Voids::none, Voids::scattered, Voids::collar}));
}

TEST_P(BackendTest, EveryFilterTakesEachRowsOwnWindowWithoutSeams) {
  for (const Name name : all_filters()) {
    for (const DataType type : kOneOfEachWidth) {
      const Filter filter = random_in_metres(random(), name, type, random_region(random()));
      const Raster source = random_land(random(), type, kRegion);
      check(suited(random(), filter, source), source);
      check_tiles({filter}, source);
    }
  }
}

TEST_P(BackendTest, TerrainFiltersInCellsTakeEachRowsOwnCellSize) {
  for (const Name name : all_filters()) {
    if (!find_filter(name).on_ground) continue;
    for (const DataType type : kOneOfEachWidth) {
      Filter filter = random_filter(random(), name, type, random().pick({1, 4}));
      filter.ground = random_region(random());
      const Raster source = random_land(random(), type, kRegion);
      check(filter, source);
      check_tiles({filter}, source);
    }
  }
}

TEST_P(BackendTest, ChainsInMetresEqualTheirStepsWithoutSeams) {
  for (int round = 0; round < 30; ++round) {
    const Ground ground = random_region(random());
    const Raster source = random_land(random(), random().pick(kOneOfEachWidth), kRegion);
    std::vector<Filter> chain;
    for (Encoding encoding = source.encoding(); chain.size() < 3;) {
      const Name name = random().pick(all_filters());
      chain.push_back(random_in_metres(random(), name, encoding.type, ground));
      encoding = result_encoding(chain.back(), encoding);
    }
    check_chain(chain, source);
    check_tiles(chain, source);
  }
}

// The first and last rows lie on the poles, where windows are cut and go round many times.
TEST_P(BackendTest, WindowsAreCutAtThePolesOfAGlobeThatWraps) {
  const Rect rect{0, 0, 12, 13};
  Ground globe = small_globe(97.5, 30, -15, rect.height);
  globe.semi_major /= 15;
  for (const Name name : all_filters()) {
    const DataType type = random().pick(kOneOfEachWidth);
    Filter filter = random_in_metres(random(), name, type, globe);
    filter.edge = random().pick({EdgePolicy::wrap, EdgePolicy::wrap, EdgePolicy::ignore});
    const Raster source = random_land(random(), type, rect);
    check(filter, source);
    check_tiles({filter}, source);
  }
}

}  // namespace
}  // namespace gpufilter::test
