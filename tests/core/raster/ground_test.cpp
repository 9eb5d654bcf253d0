// The size of cells on the ground.
#include "core/raster/ground.h"

#include <gtest/gtest.h>

#include <tuple>

#include "tests/core/grounds.h"

namespace gpufilter {
namespace {

using test::geographic;

// The published lengths of a degree on WGS 84, in metres.
TEST(Ground, ADegreeHasItsKnownLengthAtEachLatitude) {
  const Ground globe = geographic(90.5, 1, -1, 181);
  for (const auto& [latitude, across, down] : {std::tuple{0, 111320, 110574},
                                               {30, 96486, 110852},
                                               {45, 78847, 111132},
                                               {60, 55800, 111412},
                                               {75, 28902, 111618}}) {
    for (const int row : {90 - latitude, 90 + latitude}) {
      EXPECT_NEAR(globe.at_row(row).column_east, across, 1) << row;
      EXPECT_NEAR(globe.at_row(row).row_north, -down, 1) << row;
    }
  }
}

TEST(Ground, ASouthUpGridStepsNorth) {
  const Steps steps = geographic(29.5, 1, 1, 40).at_row(30);
  EXPECT_NEAR(steps.column_east, 55800, 1);
  EXPECT_NEAR(steps.row_north, 111412, 1);
}

TEST(Ground, ARowOnAPoleKeepsSomeWidth) {
  const CellSize cell = geographic(90.5, 1, -1, 181).at_row(0).size();
  EXPECT_GT(cell.x, 0);
  EXPECT_LT(cell.x, 1);
  EXPECT_NEAR(cell.y, 111694, 1);
}

TEST(Ground, TheRowNearestTheEquatorLiesWithinTheRaster) {
  EXPECT_EQ(geographic(10.5, 1, -1, 40).row_nearest_equator(), 10);
  EXPECT_EQ(geographic(60, 1, -1, 40).row_nearest_equator(), 39);
  EXPECT_EQ(geographic(-10, 1, -1, 40).row_nearest_equator(), 0);
}

TEST(Ground, RotatedCellsKeepTheirSizeInEveryRow) {
  const Steps steps = test::rotated({3, 4}, 30).at_row(1000);
  EXPECT_DOUBLE_EQ(steps.size().x, 3);
  EXPECT_DOUBLE_EQ(steps.size().y, 4);
  EXPECT_DOUBLE_EQ(steps.area(), -12);
}

TEST(Ground, CoarserCellsCoverTheSameLatitudes) {
  const Ground coarse = geographic(61.5, 0.5, -1, 30).coarser(2, 3);
  EXPECT_EQ(coarse.rows, 10);
  EXPECT_NEAR(coarse.at_row(0).column_east, 55800, 1);
  EXPECT_NEAR(coarse.at_row(0).row_north, -3 * 111412, 3);
}

}  // namespace
}  // namespace gpufilter
