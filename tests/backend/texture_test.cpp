// Texture: known values, and each number of levels and size of window that may change the method.
#include <cmath>
#include <format>

#include "tests/backend/fixture.h"
#include "tests/reference/check.h"

namespace gpufilter::test {
namespace {

using reference::kInfinity;
using reference::kNan;

std::vector<Filter> all_measures(std::string_view options) {
  return stack_of(std::format("texture,measure=all,{}", options));
}

// The mean over four angles of scikit-image's graycoprops, for the middle 7 by 7 cells.
TEST_P(BackendTest, TextureGivesScikitImagesValues) {
  const std::array expected{21.4404762, 3.9027778, 0.1921671, 0.0266282,
                            3.7343347,  4.6696429, 9.4523613, -0.1348246};
  const Raster source = jumble(DataType::uint8, 0);
  const std::vector<Filter> filters = all_measures("levels=11,high=11");
  for (size_t i = 0; i < expected.size(); ++i) {
    EXPECT_NEAR(filtered(filters.at(i), source).value(10, 10), expected.at(i), 2e-5) << i;
    check(filters[i], source);
  }
}

// The pairs two cells apart differ by 2 to the east, 6 to the north, and 4 and 8 on the diagonals.
TEST_P(BackendTest, TexturesDiagonalPairsAreTheDistanceApartOnBothAxes) {
  const Raster source = raster_of({DataType::uint8}, 3, {0, 1, 2, 3, 4, 5, 6, 7, 8});
  EXPECT_EQ(filtered(filter_of("texture,size=3,levels=256,distance=2"), source).value(1, 1),
            (4 + 36 + 16 + 64) / 4);
}

TEST_P(BackendTest, TextureLeavesOutDirectionsWithoutPairsAndIsInvalidWithNone) {
  const Raster source = raster_of(with_nodata(DataType::uint8), 5, {0, 3, kNan, 9, kNan});
  const Raster result = filtered(filter_of("texture,size=3,levels=256"), source);
  EXPECT_EQ(result.value(0, 0), 9);
  EXPECT_TRUE(std::isnan(result.value(3, 0)));
}

TEST_P(BackendTest, GreyLevelsStartAtTheirBorderAndAreClamped) {
  const Filter filter = filter_of("texture,size=3x1,measure=mean,levels=4,low=-2,high=6");
  for (const auto& [value, level] : {std::pair<Real, int>{-kInfinity, 0},
                                     {-3, 0},
                                     {1.999999, 1},
                                     {2, 2},
                                     {6, 3},
                                     {3e38, 3},
                                     {kInfinity, 3}}) {
    EXPECT_EQ(filtered(filter, raster_of({DataType::float32}, 2, {value, value})).value(0, 0),
              level)
        << value;
  }
}

TEST_P(BackendTest, TextureIsRightForEveryNumberOfLevelsAndSizeOfWindow) {
  for (const int levels : {2, 32, 64, 128, 256}) {
    for (const Size size : {Size{3, 3}, {7, 7}, {17, 17}, {31, 31}, {7, 1}, {1, 7}, {101, 3}}) {
      const Pattern pattern = random().pick({Pattern::noise, Pattern::speckle, Pattern::classes});
      const Voids voids = random().pick({Voids::none, Voids::scattered, Voids::collar});
      const Raster source = make_raster(random(), with_nodata(DataType::uint8),
                                        {0, 0, size.width + 40, size.height + 12}, pattern, voids);
      const std::vector<Filter> filters = all_measures(
          std::format("levels={},size={}x{},distance={},edge={}", levels, size.width, size.height,
                      random().pick({1, 1, 2}), random().pick({"ignore", "reflect"})));
      check_together(filters, source);
      check_tiles({random().pick(filters)}, source);
    }
  }
}

// Nearly all pairs are alike in the second raster, which is hardest on counters and on variances.
TEST_P(BackendTest, TextureWorksAtItsLimit) {
  const Rect rect{0, 0, 108, 104};
  const Raster noise = make_raster(random(), {DataType::uint8}, rect, Pattern::noise);
  const Raster bright = drawn({DataType::uint8}, rect.size(), [&](int64_t x, int64_t y) {
    return x == 50 && y % 40 == 0 ? 247 : 255;
  });
  check_together(all_measures("size=101,levels=256,edge=reflect"), bright);
  check_together(all_measures("size=101,levels=32,edge=nearest"), noise);
  check(filter_of("texture,size=101,levels=256,measure=entropy"), noise, {52, 50, 4, 2});
  check_together(all_measures("size=101,levels=64,distance=100,edge=wrap"), noise);
}

TEST_P(BackendTest, TextureIsRightAtEveryDistance) {
  const Raster source = make_raster(random(), with_nodata(DataType::uint16), {0, 0, 50, 30},
                                    Pattern::noise, Voids::scattered);
  for (int distance = 1; distance <= 10; ++distance) {
    check_together(
        all_measures(std::format("size=11x7,low=0,high=65536,nodata=fill,distance={}", distance)),
        source);
  }
}

TEST_P(BackendTest, AConstantRasterHasExactlyNoTexture) {
  const Raster source = drawn({DataType::uint8}, {40, 36}, [](int64_t, int64_t) { return 200; });
  for (const int levels : {2, 32, 256}) {
    const std::array<int, 8> expected{0, 0, 1, 1, 0, 200 * levels / 256, 0, 1};
    for (const int side : {3, 7, 17, 31}) {
      const std::vector<Filter> filters =
          all_measures(std::format("levels={},size={}", levels, side));
      const std::vector<Raster> results =
          run_all(backend(), side_by_side(filters, {source}), {source}, source.rect());
      for (size_t i = 0; i < expected.size(); ++i) {
        const Raster flat =
            floats_of(source.rect().size(), [&](int64_t, int64_t) { return expected.at(i); });
        EXPECT_EQ(reference::differences(flat.view(), results.at(i).view()), "")
            << describe({filters[i]}, source);
      }
    }
  }
}

TEST_P(BackendTest, AllMeasuresOfTextureTogetherHaveTheBitsOfEachAlone) {
  for (const DataType type : {DataType::uint8, DataType::float64}) {
    const Raster source =
        make_raster(random(), with_nodata(type), {0, 0, 70, 36}, Pattern::speckle, Voids::collar);
    for (const char* options : {"size=3,levels=2", "size=7", "size=7x1,levels=64",
                                "size=17,levels=128,distance=3", "size=31,levels=256"}) {
      const std::vector<Filter> filters = all_measures(std::format("low=0,high=99,{}", options));
      const std::vector<Raster> together =
          run_all(backend(), side_by_side(filters, {source}), {source}, source.rect());
      for (size_t i = 0; i < filters.size(); ++i) {
        EXPECT_EQ(reference::differences(filtered(filters[i], source).view(), together[i].view()),
                  "")
            << describe({filters[i]}, source);
      }
    }
  }
}

}  // namespace
}  // namespace gpufilter::test
