// Every filter against the reference, on seeded samples of types, windows, policies and sizes.
#include "tests/backend/fixture.h"

namespace gpufilter::test {
namespace {

TEST_P(BackendTest, EveryFilterMatchesTheReferenceInEveryType) {
  for (const Name name : all_filters()) check_random_cases(name);
}

TEST_P(BackendTest, RastersSmallerThanTheWindowWorkUnderEveryEdgePolicy) {
  for (const Name name : all_filters()) {
    for (const Rect rect : {Rect{0, 0, 1, 1}, {0, 0, 1, 5}, {0, 0, 4, 1}, {0, 0, 2, 3}}) {
      for (const EdgePolicy edge :
           {EdgePolicy::ignore, EdgePolicy::nearest, EdgePolicy::reflect, EdgePolicy::wrap}) {
        const Encoding encoding{random().pick(kDataTypes)};
        const Window window =
            name == "convolve" ? random_kernel(random(), 9, 7)
                               : random().pick({square(3), square(11), circle(6), annulus(7, 5)});
        check(make_filter(name, window, NodataPolicy::ignore, edge),
              make_raster(random(), encoding, rect, Pattern::speckle));
      }
    }
  }
}

TEST_P(BackendTest, SizesEitherSideOfBlockBoundariesWork) {
  for (const int64_t side : {31, 32, 33, 63, 64, 65, 255, 256, 257, 511, 513}) {
    for (const Name name :
         {"median", "max", "mode", "mean", "stddev", "highpass", "sobel", "open"}) {
      for (const Rect rect : {Rect{0, 0, side, 9}, {0, 0, 10, side}}) {
        const Encoding encoding = with_nodata(random().pick(kOneOfEachWidth));
        const Voids voids = random().pick({Voids::none, Voids::scattered});
        check(make_filter(name, square(random().pick({3, 5, 7}))),
              make_raster(random(), encoding, rect, Pattern::speckle, voids));
      }
    }
  }
}

TEST_P(BackendTest, MiddlingWindowsOfEveryShapeMatchTheReference) {
  for (const Name name : all_filters()) {
    for (int round = 0; round < 4; ++round) {
      const DataType type = random().pick(kDataTypes);
      const Filter filter = random_filter(random(), name, type, 24);
      const Raster source = random_raster(random(), type, {140, 70});
      check(suited(random(), filter, source), source);
    }
  }
}

TEST_P(BackendTest, OrderStatisticsAreExactAtTheEndsOfEveryType) {
  for (const Name name : all_filters()) {
    const Quantity result = find_filter(name).result;
    if (result != Quantity::source_value && result != Quantity::count) continue;
    for (const DataType type : kDataTypes) {
      for (const Voids voids : {Voids::none, Voids::scattered}) {
        const Encoding encoding = random_encoding(random(), type);
        const Filter filter = random_filter(random(), name, type, 2);
        check(filter, make_raster(random(), encoding, {0, 0, 33, 12}, Pattern::extremes, voids));
      }
    }
  }
}

// Float64 is left out: sums of its largest values overflow in any hardware arithmetic.
TEST_P(BackendTest, ArithmeticSurvivesTheEndsOfEveryNarrowerType) {
  for (const Name name :
       {"range", "mean", "sum", "variance", "stddev", "tpi", "gaussian", "tophat"}) {
    for (const DataType type : kDataTypes) {
      if (type == DataType::float64) continue;
      for (const Window& window : {square(3), circle(2)}) {
        check(make_filter(name, window),
              make_raster(random(), {type}, {0, 0, 33, 12}, Pattern::extremes));
      }
    }
  }
}

TEST_P(BackendTest, AnInfinityOrAHugeValueAffectsOnlyTheWindowsThatHoldIt) {
  for (const Name name : all_filters()) {
    for (const DataType type : {DataType::float32, DataType::float64}) {
      Raster source = make_raster(random(), {type}, {0, 0, 40, 24}, Pattern::speckle);
      source.set(5, 4, reference::kInfinity);
      source.set(8, 6, -reference::kInfinity);
      source.set(25, 12, 1e15);
      for (const Window& window :
           {square(5), circle(3), kernel(3, 3, {1, 0, 2, 0, 1, 0, 0, 3, 0})}) {
        if (name != "convolve" || window.shape == Shape::kernel) {
          check(make_filter(name, window), source);
        }
      }
    }
  }
}

TEST_P(BackendTest, SpreadStaysAccurateBesideACliff) {
  for (const DataType type :
       {DataType::uint16, DataType::int32, DataType::float32, DataType::float64}) {
    Raster source = make_raster(random(), {type}, {0, 0, 70, 40}, Pattern::terrain);
    for_each_piece({0, 0, 20, 40}, {1, 1},
                   [&](const Rect& cell) { source.set(cell.x, cell.y, 3); });
    for (const Window& window : {square(3), square(15), circle(5)}) {
      check(make_filter("stddev", window), source);
      check(make_filter("dev", window), source);
    }
  }
}

}  // namespace
}  // namespace gpufilter::test
