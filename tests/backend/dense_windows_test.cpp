// Weighted and adaptive windows, where floats could lose what doubles keep.
#include <cmath>
#include <limits>

#include "tests/backend/fixture.h"
#include "tests/reference/check.h"

namespace gpufilter::test {
namespace {

TEST_P(BackendTest, WeightedMeansOfFlatGroundAreExactAmongVoids) {
  constexpr float kHeight = 8848.86F;
  const Raster source =
      floats_of({70, 9}, [&](int64_t, int64_t) { return random().chance(0.1) ? NAN : kHeight; });
  // A GPU's origin is the centre, so where that is missing it has only the promised accuracy.
  const NodataPolicy policy = GetParam() == Device::cpu ? NodataPolicy::fill : NodataPolicy::ignore;
  for (const Filter& filter :
       {make_filter("mean", dense_kernel(random(), 5, 5, 0.1), policy),
        make_filter("mean", dense_kernel(random(), 13, 13, 0.1)),
        make_filter("bilateral", square(7)), make_filter("frost", circle(3))}) {
    const Raster result = filtered(filter, source);
    for_each_piece(source.rect(), {1, 1}, [&](const Rect& cell) {
      if (std::isnan(source.value(cell.x, cell.y)) && filter.nodata != NodataPolicy::fill) return;
      if (!failed_enough()) {
        EXPECT_EQ(result.value(cell.x, cell.y), kHeight) << describe({filter}, source);
      }
    });
  }
}

// The relief is in the last bits of each value.
TEST_P(BackendTest, ALaplacianOfHighGroundKeepsItsDigits) {
  constexpr double kLastBit = 0x1p-10;
  const Raster source = floats_of({70, 6}, [](int64_t x, int64_t y) {
    return 12000 + kLastBit * static_cast<double>(x * x + 2 * y * y);
  });
  const Raster result = filtered(make_filter("laplacian", square(3)), source);
  for_each_piece(source.rect().grown(-1, -1), {1, 1}, [&](const Rect& cell) {
    if (!failed_enough()) {
      EXPECT_EQ(result.value(cell.x, cell.y), 6 * kLastBit);
    }
  });
}

// Every term is then the same, so roundings add up rather than cancel.
TEST_P(BackendTest, WeightedWindowsAroundASpikeAreAccurate) {
  for (const int side : {3, 5, 11, 17, 41, 301}) {
    const int cells = side * side;
    const auto height = static_cast<float>(1 + random().fraction());

    const Raster source = floats_of(
        {5, 4}, [&](int64_t x, int64_t y) { return x == 2 && y == 2 ? -height : height; });
    const Window even = kernel(side, side, std::vector(cells, 0.7 / cells));
    Filter bilateral = make_filter("bilateral", square(side));
    bilateral.numbers["sigma_value"] = 0.5 * height;
    for (Filter filter : {make_filter("convolve", even), make_filter("mean", even), bilateral}) {
      filter.edge = EdgePolicy::nearest;
      check(filter, source);
    }
  }
}

TEST_P(BackendTest, WeightsAndValuesOfAnyScaleAreAccurate) {
  const double least = GetParam() == Device::cpu ? 1e-43 : 1e-29;  // as the manual says
  for (const double weight : {1e-30, 1e-15, 1.0, 1e15}) {
    for (const double size : {least, 1e-20, 1e20, 3e38}) {
      const Raster source = floats_of({40, 5}, [&](int64_t, int64_t) {
        return random().chance(0.05) ? NAN : size * (2 * random().fraction() - 1);
      });
      for (const Name name : {"convolve", "mean", "sum"}) {
        check(make_filter(name, dense_kernel(random(), 3, 3, 0.1, weight)), source);
      }
    }
  }
}

TEST_P(BackendTest, AHugeCellThatAKernelSkipsLeavesNoTrace) {
  const Raster source = floats_of({41, 6}, [](int64_t x, int64_t y) {
    return x == 20 && y >= 2 ? 1e30 : 3.0 * static_cast<double>(x);
  });
  const Window sideways = kernel(3, 3, {-1, 0, 1, -2, 0, 2, -1, 0, 1});
  for (const Name name : {"convolve", "sum"}) {
    const Raster result = filtered(make_filter(name, sideways), source);
    for (int y = 1; y < 5; ++y) EXPECT_EQ(result.value(20, y), 24) << name;
  }
}

// The CPU shares work between a window and the one below it, as far as they share cells.
TEST_P(BackendTest, SparseKernelsAreAccurateAndHaveTheSameBitsInAnyTile) {
  for (const DataType type : {DataType::int16, DataType::float32, DataType::float64}) {
    Raster source =
        make_raster(random(), with_nodata(type), {0, 0, 150, 12}, Pattern::noise, Voids::specks);
    if (is_float(type)) source.set(90, 6, std::numeric_limits<Real>::infinity());
    for (const Window& window :
         {kernel(1, 1, {2.5}), kernel(3, 1, {0, 0, 2.5}), kernel(5, 1, {1, 2, 3, 4, 5}),
          kernel(1, 3, {1, 2, 3}), kernel(3, 3, {1, 0, 2, 0, 3, 0, 4, 0, 5}),
          kernel(3, 3, {1, 2, 3, 4, 0, 5, 6, 7, 8}), dense_kernel(random(), 5, 5, 0.1)}) {
      for (const Filter& filter :
           {make_filter("convolve", window), make_filter("mean", window, NodataPolicy::fill)}) {
        check(filter, source);
        const Plan plan(std::vector{filter}, source.encoding(), source.rect().size());
        const Raster whole = run(backend(), plan, source, source.rect());
        for (const Rect part : {Rect{13, 3, 101, 6}, {70, 4, 41, 5}}) {
          EXPECT_EQ(reference::differences(whole.view(), run(backend(), plan, source, part).view()),
                    "")
              << describe({filter}, source);
        }
      }
    }
  }
}

// Wide enough for several of the CPU's strips, each of which has cells to redo in doubles.
TEST_P(BackendTest, InfinitiesAcrossAWideRasterReachOnlyTheirWindows) {
  const Raster source = floats_of({4200, 5}, [&](int64_t, int64_t) {
    return random().chance(0.004) ? INFINITY : 100 + random().fraction();
  });
  check(make_filter("convolve", dense_kernel(random(), 3, 3, 0.1)), source);
  check(make_filter("bilateral", square(3)), source);
  check(make_filter("sobel", square(3)), source);
}

}  // namespace
}  // namespace gpufilter::test
