// Plans with several sources and results, whose passes and planes are shared.
#include <cmath>

#include "core/filters/result_encoding.h"
#include "core/plan/planner.h"
#include "tests/backend/fixture.h"
#include "tests/reference/check.h"

namespace gpufilter::test {
namespace {

using reference::differences;

/// Every filter that can have the window and policies of `model`, with that filter's own type.
std::vector<Filter> all_like(Random& random, const Filter& model, DataType type) {
  std::vector<Filter> filters;
  const bool fills = model.nodata == NodataPolicy::fill || model.nodata == NodataPolicy::holes;
  for (const Name name : all_filters()) {
    const FilterInfo& info = find_filter(name);
    if (info.option("size") == nullptr || (fills && info.needs_centre)) continue;
    Filter filter = make_filter(name, model.window, model.nodata, model.edge);
    filter.type = random_filter(random, name, type, 1).type;
    filters.push_back(filter);
  }
  return filters;
}

void check_each_without_the_others(Backend& backend, const std::vector<Filter>& filters,
                                   const Raster& source, const Rect& rect) {
  const Bands bands = bands_for(filters, source);
  const Plan plan = side_by_side(filters, bands);
  const std::vector<Raster> all = run_all(backend, plan, bands, source.rect());
  for (int index = 0; index < std::ssize(all); ++index) {
    const Raster part = run_all(backend, plan.only({&index, 1}), bands, rect)[0];
    EXPECT_EQ(differences(all[index].view(), part.view()), "")
        << describe({filters[index]}, source);
  }
}

TEST_P(BackendTest, FiltersThatShareTheirPassesMatchTheReference) {
  for (int round = 0; round < 66 && !failed_enough(); ++round) {
    const DataType type = kDataTypes.at(round % kDataTypes.size());
    const Filter model = random_filter(random(), "max", type, 4);

    check_together(all_like(random(), model, type), random_raster(random(), type, {60, 30}));
  }
}

// Small enough to run under compute-sanitizer's racecheck.
TEST_P(BackendTest, EveryKernelServesSeveralResults) {
  for (const DataType type : {DataType::uint16, DataType::float64}) {
    const Raster source =
        make_raster(random(), with_nodata(type), {0, 0, 67, 35}, Pattern::speckle, Voids::collar);
    for (const Window& window :
         {square(5), rectangle(3, 513), circle(3), kernel(3, 1, {1, 0, 1})}) {
      std::vector<Filter> filters;
      for (const Name name :
           {"mean", "stddev", "tpi", "min", "max", "open", "gaussian", "highpass"}) {
        filters.push_back(make_filter(name, window));
      }
      if (window.height < 301) {
        for (const Name name : {"mode", "variety"}) filters.push_back(make_filter(name, window));
      }
      check_together(filters, source);
    }
    check_together(
        stack_of("slope,size=[3,7]; aspect,size=[3,7]; curvature,size=5,measure=[mean,plan]; "
                 "sky_view,radius=3; openness,radius=3,measure=[positive,negative]",
                 Ground::projected(10, 10)),
        source);
  }
}

TEST_P(BackendTest, EveryKernelOfAChainWrapsRoundANarrowRaster) {
  for (const int64_t width : {1, 3, 20}) {
    const Raster source = make_raster(random(), {.type = DataType::int16, .masked = true},
                                      {0, 0, width, 9}, Pattern::noise, Voids::scattered);
    const Filter wide =
        make_filter("mean", rectangle(45, 3), NodataPolicy::ignore, EdgePolicy::wrap);
    check_chain({make_filter("median", square(3)), wide, wide}, source);
  }
}

TEST_P(BackendTest, AMeanBesideASpreadKeepsItsInfinities) {
  Raster source = make_raster(random(), {DataType::float32}, {0, 0, 40, 24}, Pattern::speckle);
  source.set(0, 0, reference::kInfinity);
  source.set(16, 8, reference::kInfinity);
  source.set(19, 10, -reference::kInfinity);
  for (const Window& window : {square(5), circle(3)}) {
    const std::vector filters{make_filter("mean", window), make_filter("stddev", window)};
    const Raster mean =
        run_all(backend(), side_by_side(filters, {source}), {source}, source.rect())[0];
    EXPECT_EQ(mean.value(15, 7), reference::kInfinity);
    EXPECT_EQ(reference::mismatches(filters[0], {source.encoding(), {40, 24}, source.view()},
                                    mean.view()),
              "");
  }
}

TEST_P(BackendTest, AResultHasTheSameBitsInAnyTileAndWithoutTheOthers) {
  for (int round = 0; round < 12 && !failed_enough(); ++round) {
    const DataType type = random().pick(kOneOfEachWidth);
    const Raster source =
        make_raster(random(), with_nodata(type), {0, 0, 90, 40}, Pattern::terrain, Voids::collar);
    const Filter model =
        make_filter("max", random().pick({square(7), circle(3)}), NodataPolicy::ignore,
                    random().pick({EdgePolicy::ignore, EdgePolicy::wrap}));
    check_each_without_the_others(backend(), all_like(random(), model, type), source,
                                  {51, 9, 39, 20});
  }
}

TEST_P(BackendTest, TerrainStacksEqualTheirFiltersAlone) {
  const Rect rect{0, 0, 50, 24};
  for (const Ground& ground : {Ground::projected(10, 8), small_globe(60, 1, -1, rect.height)}) {
    for (const DataType type : {DataType::int16, DataType::float32, DataType::float64}) {
      const Raster source =
          make_raster(random(), with_nodata(type), rect, Pattern::terrain, Voids::scattered);
      for (const char* text :
           {"slope,measure=[degrees,percent]; aspect; hillshade; hillshade,azimuth=90; "
            "slope,z_factor=3; curvature; vrm; tri; slope,type=Float64",
            "slope,radius=25m; aspect,radius=25m; mean,radius=25m; "
            "curvature,radius=25m,measure=[mean,profile,plan,tangential]",
            "sky_view,radius=40m; openness,radius=40m,measure=[positive,negative]; "
            "sky_view,radius=40m,directions=8; sky_view,radius=40m,z_factor=-2",
            "geomorphons,radius=4; geomorphons,radius=4,flat=5; fill_voids,radius=4",
            "smooth_terrain,size=5; smooth_terrain,size=5,iterations=1; "
            "smooth_terrain,size=5,angle=3; vrm,size=[3,5]"}) {
        check_together(stack_of(text, ground), source);
        check_each_without_the_others(backend(), stack_of(text, ground), source, {21, 5, 29, 13});
      }
    }
  }
}

// Alone, each of these would take a kernel that stores only one result.
TEST_P(BackendTest, SumsThatShareAPassHaveTheSameBitsWithoutEachOther) {
  const Raster source = make_raster(random(), {DataType::float32}, {0, 0, 90, 40}, Pattern::noise);
  for (const auto& [first, second] : {std::pair{"mean", "tpi"}, {"gaussian", "unsharp"}}) {
    for (const int side : {3, 7}) {
      const Plan plan = side_by_side(
          {make_filter(first, square(side)), make_filter(second, square(side))}, {source});
      const std::vector<Raster> both = run_all(backend(), plan, {source}, source.rect());
      for (const int index : {0, 1}) {
        const Raster alone = run(backend(), plan.only({&index, 1}), source, source.rect());
        EXPECT_EQ(differences(both[index].view(), alone.view()), "") << first << side;
      }
    }
  }
}

TEST_P(BackendTest, OnePlanServesTwoSourcesAndAResultThatIsAlsoAnInput) {
  const Rect rect{0, 0, 50, 30};
  const std::vector bands{
      make_raster(random(), with_nodata(DataType::int16), rect, Pattern::noise, Voids::scattered),
      make_raster(random(), {.type = DataType::float32, .masked = true}, rect, Pattern::terrain,
                  Voids::collar)};
  const Filter median = make_filter("median", square(5));
  const Filter mean = make_filter("mean", circle(4));
  Planner planner;
  const PlaneId smooth = planner.apply(median, planner.source(1, bands[0].encoding()));
  const PlaneId other = planner.apply(mean, planner.source(2, bands[1].encoding()));
  const PlaneId smoother = planner.apply(mean, smooth);
  const Plan plan = std::move(planner).finish(rect.size(), {other, smooth, smoother, other});

  const std::vector<Raster> results = run_all(backend(), plan, bands, {7, 3, 30, 20});
  const std::vector expected{filtered(mean, bands[1]), filtered(median, bands[0]),
                             run(backend(), {median, mean}, bands[0]), filtered(mean, bands[1])};
  for (size_t i = 0; i < expected.size(); ++i) {
    EXPECT_EQ(differences(expected[i].view(), results[i].view()), "") << "result " << i;
  }
}

TEST_P(BackendTest, ConversionKeepsValuesAndVoids) {
  const Filter same = make_filter("max", square(1));
  for (const DataType type : kDataTypes) {
    const Raster source = make_raster(random(), random_encoding(random(), type), {0, 0, 37, 9},
                                      Pattern::noise, Voids::scattered);
    const Raster before = filtered(same, source);
    for (const DataType beside : {DataType::int8, DataType::uint16, DataType::float32}) {
      Encoding wider = common_encoding(std::vector<Encoding>{before.encoding(), {beside}});
      if (bytes_of(type) == 8 && wider.type != type) continue;  // Float64 rounds 64-bit integers
      wider.scale = before.encoding().scale;
      wider.offset = before.encoding().offset;
      Planner planner;
      const PlaneId plane =
          planner.convert(planner.apply(same, planner.source(1, source.encoding())), wider);
      const Plan plan = std::move(planner).finish(source.rect().size(), {plane});
      const Raster after = run(backend(), plan, source, source.rect());
      for_each_piece(source.rect(), {1, 1}, [&](const Rect& cell) {
        const Real was = before.value(cell.x, cell.y);
        const Real is = after.value(cell.x, cell.y);
        EXPECT_TRUE(was == is || (std::isnan(was) && std::isnan(is)))
            << was << " became " << is << " in " << reference::describe(wider);
      });
    }
  }
}

}  // namespace
}  // namespace gpufilter::test
