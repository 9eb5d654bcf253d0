// Filters scaled for preview overviews.
#include "core/plan/preview.h"

#include <gtest/gtest.h>

#include "core/text/filter_spec.h"
#include "core/text/window_options.h"
#include "tests/core/grounds.h"

namespace gpufilter {
namespace {

Filter filter(std::string_view text) { return FilterSpec::parse(text).resolve(DataType::uint8); }

Filter preview(std::string_view text, double factor) {
  return scale_for_preview(filter(text), factor, factor);
}

TEST(Preview, AFactorOfOneChangesNothing) {
  for (const FilterInfo& info : catalogue()) {
    EXPECT_EQ(preview(info.example(), 1), filter(info.example())) << info.name;
  }
}

TEST(Preview, TheWindowShrinksButNotBelowThreeCells) {
  EXPECT_EQ(scale_for_preview(filter("median,size=101"), 4, 2).window,
            filter("median,size=25x51").window);
  EXPECT_EQ(preview("median,size=15x1", 64).window, filter("median,size=3x1").window);
  EXPECT_EQ(preview("max,radius=20,shape=circle", 4).window,
            filter("max,radius=5,shape=circle").window);
  EXPECT_EQ(preview("max,radius=20,shape=circle", 64).window,
            filter("max,radius=1,shape=circle").window);
  EXPECT_EQ(preview("laplacian", 8).window, filter("laplacian").window);
}

TEST(Preview, SigmaShrinksButAHighPassStillShowsSomething) {
  EXPECT_EQ(preview("gaussian,sigma=8", 4).sigma.x, 2);
  EXPECT_EQ(preview("highpass,sigma=8", 1024).sigma.y, 0.5);
}

TEST(Preview, AWindowThatWasCutAtThePoleStaysWithinItsLimit) {
  const Filter polar = FilterSpec::parse("median,radius=2km,shape=circle")
                           .resolve(DataType::uint8, test::geographic(90, 0.001, -0.001, 1000));
  EXPECT_EQ(polar.window.width, 301);
  EXPECT_EQ(scale_for_preview(polar, 2, 2).window.width, 301);
}

TEST(Preview, CellsGrowOnTheGround) {
  const Filter slope =
      FilterSpec::parse("slope").resolve(DataType::uint8, Ground::projected(10, 20));
  EXPECT_EQ(scale_for_preview(slope, 4, 2).ground.steps, Ground::projected(40, 40).steps);
}

TEST(Preview, SumsAndCountsOfOnesKeepTheirValue) {
  EXPECT_EQ(preview("sum,size=15", 8).gain, 25);

  EXPECT_DOUBLE_EQ(preview("count,radius=5,shape=circle", 8).gain, 81.0 / 5);
  const Filter weighted = preview("sum,kernel=[[1,2,3,4,5,6,7,8,9]]", 3);
  EXPECT_EQ(weighted.window.weights, (std::vector<double>{6, 15, 24}));
  EXPECT_EQ(weighted.gain, 1);
}

TEST(Preview, OnlyALevelSurvivesAWindowThatCoversOtherGround) {
  EXPECT_TRUE(survives_scaling(filter("median"), 16, 16));
  EXPECT_TRUE(survives_scaling(filter("stddev,size=49"), 16, 16));
  EXPECT_FALSE(survives_scaling(filter("stddev,size=49x47"), 16, 16));
  EXPECT_FALSE(survives_scaling(filter("sobel"), 2, 2));
}

TEST(Preview, NoWindowBecomesEmpty) {
  for (const char* text : {"mean,shape=annulus,radius=50,inner=49.9",
                           "convolve,kernel=[[1,-1,0,0,0,0,0,-1,1]]", "min,kernel=[[1,0,0,0,0]]"}) {
    for (const double factor : {2.0, 3.0, 7.9, 16.0, 4096.0}) {
      EXPECT_GT(count_cells(preview(text, factor).window), 0) << text << " by " << factor;
    }
  }
}

}  // namespace
}  // namespace gpufilter
