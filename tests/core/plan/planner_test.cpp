// Which filters share passes and planes.
#include "core/plan/planner.h"

#include <gtest/gtest.h>

#include "core/text/stack.h"
#include "tests/core/grounds.h"
#include "tests/core/refusal.h"

namespace gpufilter {
namespace {

constexpr Size kRaster{100, 80};

/// The plan of a stack, after a filter that all its members follow.
Plan plan_for(std::string_view stack, std::string_view before = {}, const Ground& ground = {}) {
  Planner planner;
  std::vector<PlaneId> results;
  const Stack parsed = Stack::parse(stack);
  for (const FilterSpec& spec : parsed.filters()) {
    PlaneId plane = planner.source(1, {DataType::uint16});
    if (!before.empty())
      plane = planner.apply(FilterSpec::parse(before).resolve(DataType::uint16), plane);
    results.push_back(planner.apply(spec.resolve(DataType::uint16, ground), plane));
  }
  return std::move(planner).finish(kRaster, results);
}

size_t passes_of(std::string_view stack, std::string_view before = {}, const Ground& ground = {}) {
  const Plan plan = plan_for(stack, before, ground);
  return std::ranges::count_if(
      plan.steps(), [](const Step& step) { return step.pass->primitive != Primitive::convert; });
}

TEST(Planner, FormulasOfOneWindowShareAPass) {
  EXPECT_EQ(passes_of("mean,size=7; stddev,size=7; tpi,radius=3"), 1U);
  EXPECT_EQ(passes_of("min; max; range"), 1U);
  EXPECT_EQ(passes_of("gaussian,sigma=2; highpass,sigma=2; unsharp,sigma=2"), 1U);
  EXPECT_EQ(passes_of("variety; mode"), 1U);
  EXPECT_EQ(passes_of("median; percentile,q=50"), 1U);
  EXPECT_EQ(passes_of("open; tophat; min"), 2U);
}

TEST(Planner, TerrainFiltersShareTheirFitOrTheirRays) {
  for (const Ground& ground :
       {Ground::projected(30, 30), test::geographic(60, 0.0003, -0.0003, kRaster.height)}) {
    for (const char* stack :
         {"slope; aspect; hillshade", "slope,radius=90m; hillshade,radius=90m,azimuth=90",
          "curvature,size=9,measure=[mean,profile,plan,tangential]", "sky_view; openness",
          "sky_view,radius=300m; openness,radius=300m,measure=[positive,negative]",
          "mean,radius=90m; tpi,radius=90m"}) {
      EXPECT_EQ(passes_of(stack, {}, ground), 1U) << stack;
    }
  }
}

TEST(Planner, AllMeasuresOfTextureShareTheirPasses) {
  EXPECT_EQ(passes_of("texture,low=0,high=9,measure=all"),
            passes_of("texture,low=0,high=9,measure=entropy"));
}

TEST(Planner, TextureNeedsARangeOfValuesAndAPair) {
  const auto planning = [](const char* text, DataType type) {
    return
        [=] { return Plan(std::vector{FilterSpec::parse(text).resolve(type)}, {type}, kRaster); };
  };
  EXPECT_NO_THROW(planning("texture", DataType::uint8)());
  EXPECT_NO_THROW(planning("texture,size=7x1,distance=6", DataType::uint8)());
  for (const char* text : {"texture", "texture,low=0", "texture,high=9"}) {
    EXPECT_TRUE(refused(planning(text, DataType::int8), {"texture", "low=", "high="})) << text;
  }
  for (const char* text : {"texture,low=5,high=5", "texture,low=256", "texture,high=-1"}) {
    EXPECT_TRUE(refused(planning(text, DataType::uint8), {"low", "high"})) << text;
  }
  for (const char* text : {"texture,distance=7", "texture,size=1"}) {
    EXPECT_TRUE(refused(planning(text, DataType::uint8), {"distance", "pair"})) << text;
  }
}

TEST(Planner, QueganTakesFrom2To256Dates) {
  const auto planning = [](int count) {
    return [=] {
      Planner planner;
      std::vector<PlaneId> dates;
      for (int band = 1; band <= count; ++band) dates.push_back(planner.source(band, {}));
      return planner.apply(FilterSpec::parse("quegan").resolve(DataType::uint8), dates[0], dates);
    };
  };
  EXPECT_TRUE(refused(planning(1), {"quegan", "band", "date"}));
  EXPECT_NO_THROW(planning(2)());
  EXPECT_NO_THROW(planning(256)());
  EXPECT_TRUE(refused(planning(257), {"quegan", "256"}));
}

TEST(Planner, RaysWithNoCellAreRefused) {
  EXPECT_TRUE(refused([] { return plan_for("geomorphons,radius=1"); }, {"radius"}));
  EXPECT_TRUE(refused([] { return plan_for("sky_view,radius=3,inner=4"); }, {"inner"}));
}

TEST(Planner, OtherWindowsWeightsOrPoliciesDoNot) {
  for (const char* stack :
       {"mean,size=[3,5]", "mean; mean,shape=circle", "mean; stddev,nodata=fill",
        "mean; mean,edge=wrap", "mean,size=7; gaussian,size=7", "gaussian,size=7,sigma=[1,2]",
        "mode; minority", "percentile,q=[10,90]", "sum,kernel=[[1,1,1]]; convolve,kernel=[[1,1,1]]",
        "frost; frost,damping=2", "slope,size=[3,5]", "sky_view; openness,directions=8",
        "sky_view; openness,inner=2"}) {
    EXPECT_EQ(passes_of(stack), 2U) << stack;
  }
}

TEST(Planner, AFilterThatSeveralFollowRunsOnce) {
  EXPECT_EQ(passes_of("mean,size=[3,5,7]", "median,size=9"), 4U);
}

TEST(Plan, ReachesAsFarAsItsWidestResult) {
  const Plan plan = plan_for("open,size=5x3; mean,size=3x9", "median");
  EXPECT_EQ(plan.halo(), (Size{5, 5}));
  EXPECT_EQ(plan.source_rect({2, 70, 10, 10}), (Rect{0, 65, 17, 15}));
  const int mean = 1;
  EXPECT_EQ(plan.only({&mean, 1}).halo(), (Size{2, 5}));
  EXPECT_EQ(plan.only({&mean, 1}).steps().size(), 2U);
}

TEST(Plan, ReachesAsFarAsTheWindowsOfTheRowsThatAreRead) {
  // From 80 degrees to the equator, where a cell is 111 km square.
  const Plan plan = plan_for("mean,radius=250km", {}, test::geographic(80, 1, -1, kRaster.height));
  EXPECT_EQ(plan.source_rect({40, 0, 10, 1}), (Rect{28, 0, 34, 3}));
  EXPECT_EQ(plan.source_rect({40, 79, 10, 1}), (Rect{38, 77, 14, 3}));
}

TEST(Plan, ReadsPastTheSidesOnlyForAFilterThatWraps) {
  EXPECT_EQ(plan_for("mean,size=5,edge=wrap", "max").source_rect({0, 0, 10, 10}),
            (Rect{-3, 0, 16, 13}));
  EXPECT_EQ(plan_for("mean,size=5", "max,edge=wrap").source_rect({0, 0, 10, 10}),
            (Rect{-1, 0, 14, 13}));
}

}  // namespace
}  // namespace gpufilter
