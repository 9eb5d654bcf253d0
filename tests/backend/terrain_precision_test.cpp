// Terrain filters on the heights that are hardest for floats, and how tightly they are checked.
#include <array>
#include <cmath>

#include "tests/backend/fixture.h"
#include "tests/reference/reference.h"

namespace gpufilter::test {
namespace {

constexpr std::array kTerrainTexts{"slope",
                                   "slope,size=15,measure=percent",
                                   "aspect",
                                   "aspect,radius=5,shape=circle",
                                   "hillshade",
                                   "curvature",
                                   "curvature,size=15,measure=profile",
                                   "curvature,radius=4,shape=circle,measure=plan",
                                   "curvature,size=5,measure=tangential",
                                   "tri",
                                   "vrm",
                                   "vrm,size=9",
                                   "sky_view",
                                   "openness,measure=negative",
                                   "geomorphons",
                                   "smooth_terrain,size=5,type=Float64",
                                   "fill_voids"};

/// Near 8000 m, with some centimetres of relief.
Raster plateau(Random& random, const Encoding& encoding) {
  Raster source(encoding, {0, 0, 70, 30});
  for_each_piece(source.rect(), {1, 1}, [&](const Rect& cell) {
    const double height = 8000 + 0.03 * std::sin(static_cast<double>(cell.x + 2 * cell.y) / 9) +
                          0.02 * random.fraction();
    const bool is_void = cell.x < 20 && random.chance(0.1);
    source.set(cell.x, cell.y, is_void ? 21 : (height - encoding.offset) / encoding.scale);
  });
  return source;
}

TEST_P(BackendTest, CentimetresOfReliefNear8000MetresKeepTheirDetail) {
  Encoding millimetres = with_nodata(DataType::uint16);
  millimetres.scale = 0.001;
  millimetres.offset = 7950;
  for (const Encoding& encoding :
       {with_nodata(DataType::float32), with_nodata(DataType::float64), millimetres}) {
    const Raster source = plateau(random(), encoding);
    for (const char* text : kTerrainTexts)
      check(filter_of(text, Ground::projected(0.5, 0.5)), source);
  }
}

TEST_P(BackendTest, TerrainStaysAccurateBesideACliff) {
  Raster source = plateau(random(), with_nodata(DataType::float32));
  for_each_piece({0, 0, 25, 30}, {1, 1},
                 [&](const Rect& cell) { source.set(cell.x, cell.y, 0.01 * random().fraction()); });
  for (const char* text : kTerrainTexts)
    check(filter_of(text, Ground::projected(0.5, 0.5)), source);
}

// Otherwise a wrong result could pass for a rounded one.
TEST(Checker, HoldsNearlyEveryTerrainResultToThePromisedAccuracy) {
  Random random(1);
  for (const Raster& source : {plateau(random, with_nodata(DataType::float32)),
                               make_raster(random, with_nodata(DataType::int16), {0, 0, 45, 24},
                                           Pattern::terrain, Voids::scattered)}) {
    for (const char* text : kTerrainTexts) {
      const Filter filter = filter_of(text);
      reference::Reference reference(filter,
                                     {source.encoding(), source.rect().size(), source.view()});
      std::vector<reference::Expected> results;
      reference::Interval range{reference.at(30, 10).value};
      for_each_piece(source.rect(), {1, 1}, [&](const Rect& cell) {
        const Real value = results.emplace_back(reference.at(cell.x, cell.y)).value;
        if (!std::isnan(value)) range = range.joined({value});
      });
      const Name name = filter.info->name;
      Real promised = 1e-4 * (range.high - range.low);
      if (name == "vrm" || name == "sky_view") promised = 2e-6;
      if (name == "slope" || name == "aspect" || name == "openness") promised = 0.01;
      if (name == "hillshade") promised = 0.01;
      const auto loose = std::ranges::count_if(results, [&](const reference::Expected& result) {
        return result.undefined || !result.others.empty() ||
               result.high - result.low > 2.1 * promised;
      });
      EXPECT_LE(loose, std::ssize(results) / 20) << describe({filter}, source);
    }
  }
}

}  // namespace
}  // namespace gpufilter::test
