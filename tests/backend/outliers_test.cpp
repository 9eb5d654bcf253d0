// The median absolute deviation, and despiking.
#include <cmath>

#include "tests/backend/fixture.h"

namespace gpufilter::test {
namespace {

using reference::kInfinity;

// The median is 2 and the deviations are 1, 1, 0, 0, 2, 4 and 7. So 6 is 2.7 times 1.4826 mads off.
TEST_P(BackendTest, DespikingIsHampelsTest) {
  const auto middle = [&](const char* text, Real scale = 1) {
    const Raster source =
        raster_of({.type = DataType::int16, .scale = double(scale)}, 7, {1, 1, 2, 6, 2, 4, 9});
    return filtered(with_window(text, rectangle(7, 1)), source).value(3, 0);
  };
  EXPECT_EQ(middle("mad"), 1);
  EXPECT_EQ(middle("mad", -0.5), 0.5);
  EXPECT_EQ(middle("despike"), 6);
  EXPECT_EQ(middle("despike,k=2.69"), 2);
  EXPECT_EQ(middle("despike,k=1,threshold=4"), 6);
  EXPECT_EQ(middle("despike,k=1,threshold=3.9"), 2);
  EXPECT_EQ(middle("despike,k=1,threshold=2.1", -0.5), 6);
  EXPECT_EQ(middle("despike,k=1,threshold=1.9", -0.5), 2);
}

// The median is 1.5, and the deviations are 1.5, 0.5, 0.5 and 98.5.
TEST_P(BackendTest, NeitherMedianOfAnEvenCountIsRounded) {
  for (const auto& [type, base] : {std::pair<DataType, Real>{DataType::uint8, 0},
                                   {DataType::float32, 0x1p23},
                                   {DataType::int32, 2e9},
                                   {DataType::int64, 0x1p62},
                                   {DataType::uint64, 0x1p64L - 101}}) {
    const Raster source = raster_of({type}, 4, {base, base + 100, base + 1, base + 2});
    EXPECT_EQ(filtered(filter_of("mad,size=7x1"), source).value(1, 0), 1) << name_of(type);
    EXPECT_EQ(filtered(filter_of("despike,size=7x1"), source).value(1, 0) - base, 2)
        << name_of(type);
  }
}

TEST_P(BackendTest, AnInfinityIsASpikeUnlessItIsTheMedian) {
  const Raster source =
      raster_of({DataType::float32}, 7, {1, kInfinity, 2, 3, kInfinity, kInfinity, 5});
  EXPECT_EQ(filtered(filter_of("despike,size=3x1"), source).value(1, 0), 2);
  EXPECT_EQ(filtered(filter_of("despike,size=3x1"), source).value(4, 0), kInfinity);
  EXPECT_EQ(filtered(filter_of("mad,size=3x1"), source).value(4, 0), 0);
}

// Up to 9, 25 and 49 cells, and more.
TEST_P(BackendTest, DeviationsAreRightInWindowsOfEverySize) {
  for (const Window& window : {square(3), rectangle(1, 7), circle(2), square(5), rectangle(9, 3),
                               square(7), circle(4), rectangle(17, 3), square(9), annulus(13, 5)}) {
    for (const DataType type :
         {DataType::uint8, DataType::int16, DataType::float32, DataType::float64,
          random().pick({DataType::int64, DataType::uint64}), random().pick(kDataTypes)}) {
      const Pattern pattern =
          random().pick({Pattern::noise, Pattern::terrain, Pattern::speckle, Pattern::extremes});
      const Voids voids = random().pick({Voids::none, Voids::scattered, Voids::collar});
      const Raster source = make_raster(random(), random_encoding(random(), type),
                                        {0, 0, 40, window.height + 9}, pattern, voids);
      for (const Name name : {"mad", "despike"}) {
        Filter filter = random_filter(random(), name, type, 1);
        filter.window = window;
        check(filter, source);
      }
    }
  }
}

TEST_P(BackendTest, DeviationsWorkAtTheirLimit) {
  for (const DataType type : {DataType::uint8, DataType::float32, DataType::int64}) {
    const Raster source =
        make_raster(random(), with_nodata(type), {0, 0, 70, 45}, Pattern::noise, Voids::scattered);
    for (const Window& window : {square(41), rectangle(301, 3), square(301)}) {
      const Rect part = window.height == 301 ? Rect{30, 20, 2, 1} : Rect{20, 20, 35, 3};
      check(with_window("mad,edge=reflect", window), source, part);
      check(with_window("despike,k=0.5,edge=reflect", window), source, part);
    }
  }
}

TEST_P(BackendTest, DeviationsKeepCentimetresOnHighGround) {
  const Raster source = floats_of({50, 30}, [&](int64_t, int64_t) {
    if (random().chance(0.1)) return reference::kNan;
    return Real{8000 + random().fraction() * (random().chance(0.1) ? 0.2 : 0.03)};
  });
  for (const char* text : {"mad,size=[3,5,7,11]", "despike,size=[3,5,7,11]"}) {
    for (const Filter& filter : stack_of(text)) check(filter, source);
  }
}

}  // namespace
}  // namespace gpufilter::test
