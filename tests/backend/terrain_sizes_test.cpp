// Terrain filters with large windows, up to their limits.
#include <cmath>

#include "tests/backend/fixture.h"

namespace gpufilter::test {
namespace {

TEST_P(BackendTest, FitsOfLargeWindowsAreAccurate) {
  for (const Window& window : {square(25), square(101), circle(50), circle(150), annulus(150, 140),
                               rectangle(1001, 5), rectangle(7, 1001)}) {
    const Rect rect{0, 0, window.width + 40, window.height + 8};
    const Rect middle{window.radius_x() - 2, window.radius_y() - 2, 44, 6};
    for (const Voids voids : {Voids::none, Voids::scattered}) {
      const Encoding encoding = with_nodata(random().pick(kOneOfEachWidth));
      const Raster source = make_raster(random(), encoding, rect, Pattern::terrain, voids);
      for (const Name name : {Name(random().pick({"slope", "aspect"})), Name("curvature")}) {
        Filter filter = random_filter(random(), name, encoding.type, 1);
        filter.window = window;
        filter.nodata = NodataPolicy::fill;
        filter.type.reset();
        check(filter, source, voids == Voids::none ? middle : Rect{0, 0, 40, 6});
      }
    }
  }
}

TEST_P(BackendTest, FitsWorkAtTheirLimit) {
  const Raster source =
      make_raster(random(), {DataType::float32}, {0, 0, 1004, 1002}, Pattern::terrain);
  for (const char* text : {"slope,size=1001,measure=percent", "curvature,size=1001"}) {
    check(filter_of(text), source, {502, 500, 2, 1});
  }
}

// Sums over the whole window lose the few digits that tell these cells from a line or a point.
TEST_P(BackendTest, SliversAndFarClustersOfValidCellsFixTheirFit) {
  for (const int side : {25, 101, 301, 1001}) {
    const Rect rect{0, 0, side + 1, side};
    const auto with_only = [&](const std::vector<Rect>& parts) {
      Raster source({DataType::float32}, rect);
      for (const Rect& part : parts) {
        for_each_piece(part, {1, 1}, [&](const Rect& cell) {
          source.set(cell.x, cell.y,
                     8000 + 0.1 * static_cast<double>(cell.x) + random().fraction());
        });
      }
      return source;
    };
    const auto diagonal = [&](int width) {
      std::vector<Rect> rows;
      for (int y = 0; y + width < side; ++y) rows.push_back({y + 1, y, width, 1});
      return with_only(rows);
    };
    for (const auto& [layout, source] :
         {std::pair{"a corner", with_only({{1, 0, 3, 3}})},
          {"three rows", with_only({{1, side - 3, side - 1, 3}})},
          {"a row and a cell", with_only({{1, 2, side - 1, 1}, {9, 3, 1, 1}})},
          {"one diagonal", diagonal(1)},
          {"two diagonals", diagonal(2)},
          {"three diagonals", diagonal(3)}}) {
      SCOPED_TRACE(layout);
      for (const Name name : {"slope", "curvature"}) {
        // From 500 cells away, doubles can't tell three rows from two.
        const bool has_far_cells = Name(layout) == "a corner" || Name(layout) == "three rows";
        if (name == "curvature" && side == 1001 && has_far_cells) continue;
        Filter filter = make_filter(name, square(side), NodataPolicy::fill);
        // Far from the cells, a steep fit would hide its curvature.
        filter.numbers["z_factor"] = name == "slope" ? 1 : 0.001;
        check(filter, source, {side / 2, side / 2, 2, 1});
      }
    }
  }
}

// Its curvature is tiny beside its cells' differences, and a corner's fit magnifies rounding most.
TEST_P(BackendTest, CurvatureOfNoiseIsRightInTheCornersOfLargeWindows) {
  const Raster source = make_raster(random(), {DataType::uint8}, {0, 0, 170, 160}, Pattern::noise);
  for (const Window& window : {circle(150), square(301)}) {
    for (const Rect corner : {Rect{0, 0, 3, 2}, {167, 0, 3, 2}, {0, 158, 3, 2}, {167, 158, 3, 2}}) {
      check(make_filter("curvature", window), source, corner);
    }
  }
}

TEST_P(BackendTest, RaysWorkAtTheirLimit) {
  const Rect rect{0, 0, 1040, 1004};
  for (const DataType type : {DataType::float32, DataType::int32}) {
    Raster source = make_raster(random(), with_nodata(type), rect, Pattern::terrain);
    // So few voids that some rays miss them all, and towers that only the rays' ends can see.
    for (int count = 0; count < 20; ++count) {
      source.set(random().between(0, rect.width - 1), random().between(0, rect.height - 1), 21);
    }
    for (int64_t x = 0; x < rect.width; x += 2) source.set(x, 1, source.value(0, 0) + 4000);
    for (const char* text :
         {"sky_view,radius=500", "openness,radius=500,directions=64,nodata=propagate",
          "openness,radius=500,inner=490,measure=negative,edge=reflect",
          "geomorphons,radius=500,inner=100,flat=0", "geomorphons,radius=500,nodata=propagate"}) {
      check(filter_of(text), source, {500, 500, 35, 3});
      check(filter_of(text), source, {1030, 1002, 10, 2});
    }
  }
}

TEST_P(BackendTest, FillingReachesAcrossAVoidAsWideAsItsLimit) {
  Raster source({DataType::float32}, {0, 0, 711, 711});
  for (int64_t i = 0; i < 711; ++i) {
    for (const int64_t end : {0, 710}) {
      source.set(i, end, 100 * random().fraction());
      source.set(end, i, 100 * random().fraction());
    }
  }
  // From the middle, the corners lie 502 cells away on square cells.
  const Filter filter = filter_of("fill_voids,radius=500");
  const Rect part{340, 355, 30, 1};
  check(filter, source, part);
  for (const int64_t x : {2, 708}) {
    for (const int64_t y : {2, 708}) source.set(x, y, 7);
  }
  check(filter, source, part);
  const Plan plan(std::vector{filter}, source.encoding(), source.rect().size());
  EXPECT_FALSE(std::isnan(run(backend(), plan, source, part).value(355, 355)));
}

TEST_P(BackendTest, FiltersOfNormalsWorkAtTheirLimits) {
  const auto source = [&](int64_t width, int64_t height) {
    return make_raster(random(), with_nodata(DataType::float32), {0, 0, width, height},
                       Pattern::terrain, Voids::scattered);
  };
  check(filter_of("vrm,size=4097x3"), source(4200, 4));
  check(filter_of("vrm,radius=60,shape=circle,nodata=fill"), source(130, 125));
  check(filter_of("smooth_terrain,size=301x5"), source(320, 7));
  check(filter_of("smooth_terrain,size=3x301,iterations=1"), source(5, 320));
  check(filter_of("smooth_terrain,size=5,iterations=20,max_change=2"), source(50, 45));
}

}  // namespace
}  // namespace gpufilter::test
