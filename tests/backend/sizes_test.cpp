// Window sizes: each one at which a back end may change its method, up to the limits.
#include <limits>

#include "tests/backend/fixture.h"

namespace gpufilter::test {
namespace {

TEST_P(BackendTest, MediansOfEverySizeUpTo41AreExact) {
  for (int side = 3; side <= 41; side += 2) {
    for (const DataType type :
         {DataType::uint8, DataType::uint16, DataType::float32, random().pick(kDataTypes)}) {
      const Rect rect{0, 0, 67 + side, 34 + side};
      const Pattern pattern =
          random().pick({Pattern::terrain, Pattern::classes, Pattern::constant});
      const Voids voids = random().pick({Voids::scattered, Voids::collar});
      const Filter filter = make_filter("median", square(side));
      check(filter, make_raster(random(), {type}, rect, Pattern::noise));
      check(filter, make_raster(random(), with_nodata(type), rect, pattern, voids));
    }
  }
}

TEST_P(BackendTest, SmallMediansAreExactInEveryTypeUnderEveryPolicy) {
  for (int round = 0; round < 400; ++round) {
    const DataType type = random().pick(kDataTypes);
    Filter filter = random_filter(random(), "median", type, 1);
    filter.window = square(random().pick({3, 5, 7, 9, 11}));
    const Rect rect{0, 0, random().between(1, 150), random().between(1, 40)};
    const Pattern pattern = random().pick({Pattern::noise, Pattern::extremes});
    const Voids voids = random().pick({Voids::none, Voids::scattered, Voids::collar});
    const Encoding encoding = random_encoding(random(), type);
    check(filter, make_raster(random(), encoding, rect, pattern, voids));
  }
}

// The CPU takes these from generated networks, but only in wide blocks with few voids.
TEST_P(BackendTest, PercentilesOfMiddlingWindowsAreExactOnWideRasters) {
  for (int round = 0; round < 150; ++round) {
    const DataType type = random().pick(kDataTypes);
    const auto side = [&] { return 2 * static_cast<int>(random().between(0, 7)) + 1; };
    const int width = side();
    const int height = side();
    Filter filter = random_filter(random(), random().pick({"median", "percentile"}), type, 4);
    filter.window =
        random().pick({filter.window, rectangle(width, height), circle(0.5 * width + 0.5)});
    const Rect rect{0, 0, random().between(200, 700),
                    filter.window.height + random().between(4, 15)};
    const Pattern pattern = random().pick({Pattern::noise, Pattern::extremes, Pattern::classes});
    const Voids voids = random().pick({Voids::none, Voids::none, Voids::collar});
    const Encoding encoding = random_encoding(random(), type);
    check(filter, make_raster(random(), encoding, rect, pattern, voids));
  }
}

// A constant window of these sizes overflows a counter of 8 bits, and the last one of 16.
TEST_P(BackendTest, LargeMediansAreExact) {
  for (const int side : {43, 61, 63, 65, 101, 301}) {
    const Rect rect{0, 0, side + 20, side + 6};
    const Filter filter = make_filter("median", square(side));
    for (const DataType type : kOneOfEachWidth) {
      if (side == 301 && type == DataType::float64) continue;
      const Pattern pattern = random().pick({Pattern::noise, Pattern::terrain});
      check(filter, make_raster(random(), {type}, rect, pattern));
      if (side > 101) continue;
      check(filter,
            make_raster(random(), with_nodata(type), rect, Pattern::noise, Voids::scattered));
    }
    check(filter, make_raster(random(), with_nodata(DataType::uint8), rect, Pattern::constant,
                              Voids::scattered));
  }
}

TEST_P(BackendTest, PercentilesOfLargeWindowsAreExactUnderEveryPolicy) {
  for (int round = 0; round < 40; ++round) {
    const DataType type = random().pick(kDataTypes);
    const auto side = [&] { return 2 * static_cast<int>(random().between(16, 30)) + 1; };
    const int width = side();
    const int height = side();
    Filter filter = random_filter(random(), random().pick({"median", "percentile"}), type, 4);
    filter.window = random().pick({rectangle(width, height), circle(0.5 * width), annulus(24, 7)});
    const Rect rect{0, 0, random().between(1, 200), random().between(1, 140)};
    const Pattern pattern =
        random().pick({Pattern::noise, Pattern::terrain, Pattern::extremes, Pattern::classes});
    const Voids voids = random().pick({Voids::none, Voids::scattered, Voids::collar, Voids::most});
    const Encoding encoding = random_encoding(random(), type);
    check(filter, make_raster(random(), encoding, rect, pattern, voids));
  }
}

// Over the stripes, each row takes the median across all the values of the noise beside them. The
// GPU gives up walking there, and takes another method for those columns.
TEST_P(BackendTest, MediansThatLeapFromRowToRowAreExact) {
  constexpr int kWidth = 230;
  std::vector<Real> cells(kWidth * 140);
  for (int i = 0; i < std::ssize(cells); ++i) {
    cells[i] = i % kWidth % 140 < 70 ? random().between(1, 254) : i / kWidth % 2 * 255;
  }
  for (const DataType type : {DataType::uint8, DataType::float32, DataType::int64}) {
    for (const Window& window : {square(41), circle(22)}) {
      check(make_filter("median", window), raster_of({type}, kWidth, cells));
    }
  }
}

TEST_P(BackendTest, LargeRoundAndFrequencyWindowsAreExact) {
  for (const Name name : {"percentile", "mode", "minority", "variety"}) {
    for (const Window& window : {circle(12), circle(50), annulus(30, 22), rectangle(301, 3),
                                 rectangle(1, 301), square(35)}) {
      Filter filter = make_filter(name, window, NodataPolicy::fill, EdgePolicy::reflect);
      filter.numbers["q"] = 20;
      const Encoding encoding = with_nodata(random().pick(kOneOfEachWidth));
      const Pattern pattern = random().pick({Pattern::noise, Pattern::classes, Pattern::terrain});
      check(filter, make_raster(random(), encoding, {0, 0, 50, 37}, pattern, Voids::scattered));
    }
  }
}

TEST_P(BackendTest, PercentilesOfOblongWindowsAreExact) {
  for (int round = 0; round < 60; ++round) {
    const auto side = [&] { return 2 * static_cast<int>(random().between(0, 20)) + 1; };
    const int width = side();
    const int height = side();
    Filter filter = make_filter(
        "percentile", round % 2 == 0 ? rectangle(width, height) : circle((width + 1) / 2.0));
    filter.numbers["q"] = random().pick({0, 35, 100});
    const Encoding encoding = with_nodata(random().pick(kOneOfEachWidth));
    check(filter,
          make_raster(random(), encoding, {0, 0, 70, 45}, Pattern::noise, Voids::scattered));
  }
}

// The GPU keeps a histogram of up to 1024 values, and sorts where there are more.
TEST_P(BackendTest, ModesAreExactForAnyNumberOfClasses) {
  for (const int classes : {1, 33, 1022, 1023, 1024, 1025, 3000}) {
    std::vector<Real> cells(80 * 50);
    for (int i = 0; i < std::ssize(cells); ++i) {
      cells[i] = 7 * (i < classes ? i : random().between(0, classes - 1)) - 700;
    }
    for (const DataType type : {DataType::int16, DataType::int64, DataType::float32}) {
      const Name name = random().pick({"mode", "minority", "variety"});
      check(make_filter(name, square(9)), raster_of({type}, 80, cells));
    }
  }
}

TEST_P(BackendTest, SmallRectanglesOfEveryWidthAreAccurate) {
  for (int side = 1; side <= 67; side += 2) {
    const Name name = random().pick({"max", "range", "mean", "stddev"});
    const Encoding encoding = with_nodata(random().pick(kOneOfEachWidth));
    check(make_filter(name, rectangle(side, 68 - side)),
          make_raster(random(), encoding, {0, 0, 330, 40}, Pattern::terrain, Voids::scattered));
  }
}

TEST_P(BackendTest, GaussiansOfEverySizeUpTo61AreAccurate) {
  for (int side = 3; side <= 61; side += 2) {
    const Encoding encoding = with_nodata(random().pick({DataType::uint16, DataType::float32}));
    const Voids voids = random().pick({Voids::none, Voids::collar});
    check(make_filter(side % 4 == 1 ? "gaussian" : "highpass", square(side)),
          make_raster(random(), encoding, {0, 0, 140, 70}, Pattern::terrain, voids));
  }
}

TEST_P(BackendTest, GaussiansOfEveryRingAreAccurate) {
  const Encoding encoding = with_nodata(DataType::float64);
  for (int radius = 1; radius <= 14; ++radius) {
    for (int inner = 0; inner < radius; ++inner) {
      Window window = annulus(radius + random().fraction(), inner + random().fraction() / 2);
      if (inner % 3 == 1) window.inner.y /= 2;
      const Voids voids = random().pick({Voids::none, Voids::scattered});
      check(make_filter("gaussian", window, NodataPolicy::fill),
            make_raster(random(), encoding, {0, 0, 40, 33}, Pattern::noise, voids));
    }
  }
}

// Here the hole outweighs the ring by 1e21 or more, so a sum that took it away would keep nothing.
TEST_P(BackendTest, TheHoleOfAnAnnulusLeavesNoTraceInItsGaussian) {
  Filter filter = make_filter("gaussian", annulus(12, 10));
  filter.sigma = {1, 1};
  std::vector<Real> cells(25 * 25, 7);
  cells[cells.size() / 2] = std::numeric_limits<Real>::infinity();
  EXPECT_NEAR(filtered(filter, raster_of({DataType::float64}, 25, cells)).value(12, 12), 7, 7e-12);
}

TEST_P(BackendTest, RectanglesWorkAtTheirLimit) {
  for (const Name name : {"min", "max", "mean", "sum", "count", "stddev", "gaussian"}) {
    const Encoding encoding = with_nodata(random().pick({DataType::uint16, DataType::float32}));
    const Pattern pattern = random().pick({Pattern::terrain, Pattern::noise});
    check(make_filter(name, rectangle(4097, 3)),
          make_raster(random(), encoding, {0, 0, 4500, 4}, pattern, Voids::scattered));
    check(make_filter(name, rectangle(1, 4097), NodataPolicy::fill, EdgePolicy::reflect),
          make_raster(random(), encoding, {0, 0, 5, 4300}, pattern, Voids::scattered));
  }
  for (const Name name : {"max", "stddev", "gaussian"}) {
    check(make_filter(name, square(4097)),
          make_raster(random(), {DataType::uint16}, {0, 0, 23, 9}, Pattern::terrain));
  }
}

TEST_P(BackendTest, MomentsOfFloatsAreAccurateAtEveryScale) {
  for (const Window& window : {square(9), square(33), rectangle(511, 9), rectangle(513, 9),
                               rectangle(3, 511), circle(40)}) {
    for (const Pattern pattern : {Pattern::terrain, Pattern::constant, Pattern::extremes}) {
      // The squares of Float64's extremes overflow.
      const bool wide = pattern != Pattern::extremes && random().chance(0.5);
      const Encoding encoding = with_nodata(wide ? DataType::float64 : DataType::float32);
      const Rect rect{0, 0, window.width + 20, window.height + 6};
      check(make_filter(random().pick({"stddev", "dev"}), window),
            make_raster(random(), encoding, rect, pattern, Voids::scattered));
    }
  }
}

// Every window holds 4097² cells of the largest value, which no 32-bit sum can take.
TEST_P(BackendTest, TheLargestSumDoesNotOverflow) {
  Filter filter = make_filter("sum", square(4097), NodataPolicy::ignore, EdgePolicy::nearest);
  filter.type = DataType::float64;
  const Raster source = raster_of({DataType::uint16}, 2, {65535, 65535});
  EXPECT_NEAR(filtered(filter, source).value(1, 0), 65535.0 * 4097 * 4097, 1);
}

TEST_P(BackendTest, CirclesWorkAtTheirLimit) {
  for (const Name name : {"min", "mean", "stddev", "gaussian"}) {
    const Encoding encoding = with_nodata(random().pick({DataType::uint16, DataType::float32}));
    check(make_filter(name, ellipse(2048, 9)),
          make_raster(random(), encoding, {0, 0, 4300, 5}, Pattern::terrain, Voids::scattered));
    check(make_filter(name, ellipse(9, 2048)),
          make_raster(random(), encoding, {0, 0, 4, 4300}, Pattern::noise));
    check(make_filter(name, annulus(500, 480)),
          make_raster(random(), encoding, {0, 0, 4, 600}, Pattern::noise));
  }
}

TEST_P(BackendTest, WeightedWindowsWorkAtTheirLimit) {
  const Raster source = make_raster(random(), with_nodata(DataType::uint16), {0, 0, 11, 7},
                                    Pattern::terrain, Voids::scattered);
  const auto reflected = [](Name name, const Window& window) {
    return make_filter(name, window, NodataPolicy::ignore, EdgePolicy::reflect);
  };
  check(reflected("convolve", random_kernel(random(), 301, 301)), source);
  check(reflected("mean", random_kernel(random(), 301, 151)), source);
  check(reflected("bilateral", square(301)), source);
  check(reflected("frost", square(301)), source);
  check(reflected("gaussian", circle(150)), source);
  check(reflected("mode", square(301)), source);
}

TEST_P(BackendTest, LargeWeightedWindowsAreAccurateUnderEveryPolicy) {
  for (int round = 0; round < 24; ++round) {
    const DataType type = random().pick(kOneOfEachWidth);
    const Name name = random().pick({"convolve", "bilateral", "frost"});
    Filter filter = random_filter(random(), name, type, 1);
    filter.window = name == "convolve" ? random_kernel(random(), 131, 129)
                                       : random().pick({square(91), circle(52)});
    const Voids voids = random().pick({Voids::none, Voids::scattered, Voids::most});
    check(filter, make_raster(random(), with_nodata(type), {0, 0, 45, 9}, Pattern::speckle, voids));
  }
}

// Small enough to run under compute-sanitizer's racecheck.
TEST_P(BackendTest, EveryKernelAtAwkwardSizes) {
  std::vector<Filter> filters;
  for (const int side : {3, 5, 7, 9, 11, 15, 17, 19, 31, 33, 39, 45, 71}) {
    filters.push_back(make_filter("median", square(side)));
  }
  for (const Name name : {"min", "max", "mean", "stddev"}) {
    for (const Window& window :
         {rectangle(5, 7), rectangle(9, 7), rectangle(131, 133), circle(4), circle(40)}) {
      filters.push_back(make_filter(name, window));
    }
  }
  filters.insert(
      filters.end(),
      {make_filter("median", circle(5)), make_filter("median", circle(21)),
       make_filter("median", annulus(25, 24)), make_filter("mode", square(5)),
       make_filter("gaussian", square(7)), make_filter("gaussian", square(133)),
       make_filter("convolve", random_kernel(random(), 5, 3)),
       make_filter("convolve", random_kernel(random(), 3, 17)),
       make_filter("mean", random_kernel(random(), 35, 37)), make_filter("bilateral", square(5)),
       make_filter("frost", square(5)), make_filter("frost", square(91)),
       make_filter("tophat", square(3)), make_filter("gaussian", annulus(6, 3))});

  for (const DataType type : kOneOfEachWidth) {
    // The collar leaves some blocks of threads with voids and some without.
    const Raster source =
        make_raster(random(), with_nodata(type), {0, 0, 67, 35}, Pattern::speckle, Voids::collar);
    for (const Filter& filter : filters) check(filter, source);
    check(make_filter("mode", square(3)),
          make_raster(random(), {type}, source.rect(), Pattern::noise));
    check_chain({make_filter("median", square(3)), make_filter("gaussian", square(5)),
                 make_filter("max", circle(2))},
                source);
  }
}

// As small, for the same reason.
TEST_P(BackendTest, EveryKernelOfTerrainAtAwkwardSizes) {
  const Rect rect{0, 0, 67, 19};
  for (const DataType type : {DataType::float32, DataType::float64}) {
    const Raster source =
        make_raster(random(), with_nodata(type), rect, Pattern::terrain, Voids::collar);
    for (const char* text :
         {"slope", "curvature", "aspect,size=5x7", "curvature,size=15", "slope,size=131x5",
          "curvature,size=5x131", "hillshade,radius=4,shape=circle",
          "curvature,radius=4,shape=circle", "vrm", "sky_view,radius=5",
          "openness,radius=70,directions=5,nodata=propagate", "geomorphons,radius=6",
          "fill_voids,radius=4,edge=wrap", "smooth_terrain,size=5,iterations=2"}) {
      check(filter_of(text), source);
    }
    for (const char* text :
         {"slope", "curvature,radius=25m", "aspect,radius=25m,shape=circle", "sky_view,radius=30m",
          "geomorphons,radius=3", "smooth_terrain,radius=12m,iterations=1", "mean,radius=25m"}) {
      check(filter_of(text, small_globe(50, 1, -1, rect.height)), source);
    }
    check(filter_of("fill_voids,radius=40m", small_globe(50, 1, -1, rect.height)),
          make_raster(random(), with_nodata(type), rect, Pattern::terrain, Voids::scattered));
  }
}

// As small again.
TEST_P(BackendTest, EveryKernelOfTextureClassesAndSpeckleAtAwkwardSizes) {
  for (const DataType type : kOneOfEachWidth) {
    const Raster source =
        make_raster(random(), with_nodata(type), {0, 0, 67, 19}, Pattern::speckle, Voids::collar);
    for (const char* text :
         {"texture,low=0,high=90", "texture,low=0,high=90,measure=all",
          "texture,low=0,high=90,size=17,levels=256,measure=[asm,variance]", "entropy; simpson",
          "entropy,radius=10,shape=circle", "fraction,classes=[3,4]", "mode,ties=centre",
          "mad,size=[3,5,7,9]", "despike,size=[3,5,7,9]", "correlation,with=2,size=[5,65x3]",
          "correlation,with=3,radius=3,shape=circle", "guided,epsilon=9,with=2,size=[5,3x65]",
          "guided,epsilon=9", "refined_lee", "lee_sigma,bright=11", "lee,values=db",
          "quegan,values=amplitude"}) {
      check_together(stack_of(text), source);
    }
  }
}

}  // namespace
}  // namespace gpufilter::test
