// The windows that ground distances give, row by row.
#include "core/raster/sizing.h"

#include <gtest/gtest.h>

#include "core/text/filter_spec.h"
#include "tests/core/grounds.h"
#include "tests/core/refusal.h"

namespace gpufilter {
namespace {

Filter resolved_on(std::string_view text, const Ground& ground) {
  return FilterSpec::parse(text).resolve(DataType::float32, ground);
}

/// Degrees, with row 0 on the north pole.
Ground degree_grid() { return test::geographic(90.5, 1, -1, 181); }

Window window_at(std::string_view text, int latitude) {
  const Ground ground = degree_grid();
  return resolved_on(text, ground).by_row.value().window(ground.at_row(90 - latitude).size());
}

Size bounds(const Window& window) { return {window.width, window.height}; }

TEST(Sizing, WindowsWidenTowardsThePoles) {
  EXPECT_EQ(bounds(window_at("mean,radius=300km", 0)), (Size{5, 5}));
  EXPECT_EQ(bounds(window_at("mean,radius=300km", -60)), (Size{11, 5}));
  const Window ring = window_at("mean,radius=300km,shape=annulus,inner=120km", 60);
  EXPECT_NEAR(ring.outer.x, 300 / 55.800, 1e-4);
  EXPECT_NEAR(ring.outer.y, 300 / 111.412, 1e-4);
  EXPECT_NEAR(ring.inner.x, 120 / 55.800, 1e-4);
  EXPECT_NEAR(ring.inner.y, 120 / 111.412, 1e-4);
}

TEST(Sizing, OnlyGroundDistancesOnLongitudeAndLatitudeVaryByRow) {
  EXPECT_FALSE(resolved_on("slope,radius=3", degree_grid()).by_row);
  EXPECT_FALSE(resolved_on("mean,radius=90m", Ground::projected(30, 30)).by_row);
  EXPECT_TRUE(
      resolved_on("mean,radius=3,shape=annulus,inner=1km", test::geographic(9, 1, -1, 9)).by_row);
  EXPECT_TRUE(resolved_on("geomorphons", degree_grid()).by_row);
}

TEST(Sizing, SigmaInMetresIsTakenPerAxisAndSetsTheWindow) {
  const Filter filter = resolved_on("gaussian,sigma=45m", Ground::projected(30, 10));
  EXPECT_EQ(filter.sigma, (Ellipse{1.5, 4.5}));
  EXPECT_EQ(bounds(filter.window), (Size{11, 29}));
  EXPECT_EQ(bounds(window_at("gaussian,sigma=100km", 60)), (Size{13, 7}));
}

TEST(Sizing, WithoutSigmaEachRowTakesASixthOfItsWindow) {
  const Sizing sizing = resolved_on("gaussian,radius=300km", degree_grid()).by_row.value();
  const CellSize cell = degree_grid().at_row(30).size();
  EXPECT_EQ(sizing.sigma_for(sizing.window(cell), cell), (Ellipse{11 / 6.0, 5 / 6.0}));
}

TEST(Sizing, RaysReachTheCellNearestToTheirRadius) {
  const Window window = resolved_on("sky_view,radius=80m", Ground::projected(30, 25)).window;
  EXPECT_EQ(bounds(window), (Size{7, 7}));
  EXPECT_EQ(window.outer, (Ellipse{80 / 30.0, 3.2}));
}

TEST(Sizing, TheRadiusOfGeomorphonsCountsRows) {
  EXPECT_EQ(resolved_on("geomorphons,radius=6", Ground::projected(10, 30)).window.outer,
            (Ellipse{18, 6}));
}

TEST(Sizing, AWindowIsCutToTheLimitOnlyNearAPole) {
  EXPECT_EQ(bounds(window_at("median,radius=300km", 90)), (Size{301, 5}));
  EXPECT_EQ(bounds(window_at("mean,radius=300km,shape=circle", -90)), (Size{4097, 5}));
  EXPECT_TRUE(resolved_on("median,radius=300km", degree_grid()).is_cut);
  EXPECT_FALSE(resolved_on("median,radius=300km", test::geographic(80, 1, -1, 160)).is_cut);
  EXPECT_TRUE(refused([] { return resolved_on("median,radius=20000km", degree_grid()); },
                      {"radius=20000km", "301"}));
}

TEST(Sizing, ACellExactlyAtTheRadiusServesOnlyToFillVoids) {
  // Each diagonal step is 50 m.
  const auto north_east = [](const char* text) {
    const Filter filter = resolved_on(text, Ground::projected(30, 40));
    const Rays rays = trace_rays({filter.info->window.rays}, filter.window);
    return rays.ends.at(1) - rays.ends.at(0);
  };
  for (int steps = 2; steps < 40; ++steps) {
    const std::string radius = ",radius=" + std::to_string(50 * steps) + "m";
    EXPECT_EQ(north_east(("fill_voids" + radius).c_str()), steps);
    EXPECT_EQ(north_east(("geomorphons" + radius).c_str()), steps - 1);
  }
}

TEST(Sizing, GeomorphonsReachTheirLimitOnNarrowCellsToo) {
  const Ground srtm = test::geographic(61, 1 / 3600.0, -1 / 3600.0, 3600);
  const Filter filter = resolved_on("geomorphons,radius=500", srtm);
  EXPECT_FALSE(filter.is_cut);
  EXPECT_GT(filter.window.width, 2000);
  EXPECT_TRUE(refused([&] { return resolved_on("geomorphons,radius=501", srtm); }, {"500"}));
}

TEST(Sizing, AWindowThatCouldHaveNoResultInSomeRowIsRefused) {
  // The middle row's cells measure 929 by 928 m, the last's 1195 by 927, and the first's 637 by
  // 930.
  const Ground ground = test::geographic(70, 1 / 60.0, -1 / 120.0, 2400);
  const auto refuses = [&](const char* text, std::initializer_list<std::string_view> words) {
    return refused([&] { return resolved_on(text, ground); }, words);
  };
  EXPECT_TRUE(refuses("slope,radius=1km", {"radius=1km", "too small", "1195 by 926.9 m"}));
  EXPECT_TRUE(refuses("slope,size=5x1", {"size=5x1", "3 rows"}));
  EXPECT_TRUE(refuses("curvature,shape=circle", {"6 cells"}));
  EXPECT_TRUE(refuses("sky_view,inner=8km", {"no cell lies between"}));
  EXPECT_TRUE(refuses("fill_voids,radius=1400m", {"diagonal"}));
  EXPECT_TRUE(refuses("fill_voids,radius=1", {"diagonal"}));
  for (const char* text : {"slope,radius=1200m", "sky_view,inner=6km", "fill_voids,radius=1600m"}) {
    EXPECT_NO_THROW(resolved_on(text, ground)) << text;
  }
}

TEST(Sizing, GroundsThatCannotBeMeasuredAreRefusedOnlyWhereTheyMatter) {
  Ground turned = degree_grid();
  turned.steps.row_east = 1e-3;
  for (const auto& [ground, word] : {std::pair{Ground{Ground::Kind::unplaced}, "GCPs"},
                                     {turned, "rotated"},
                                     {test::geographic(5000, 1, -1, 10), "90 degrees"}}) {
    for (const char* text : {"slope", "fill_voids", "mean,radius=300km"}) {
      EXPECT_TRUE(refused([&] { return resolved_on(text, ground); }, {word})) << text;
    }
    EXPECT_EQ(bounds(resolved_on("tri,radius=2", ground).window), (Size{5, 5}));
  }
}

}  // namespace
}  // namespace gpufilter
