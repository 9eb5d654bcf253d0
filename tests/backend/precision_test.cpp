// Kernels that work in floats, on the data that is hardest for floats.
#include <cmath>

#include "tests/backend/fixture.h"
#include "tests/reference/check.h"

namespace gpufilter::test {
namespace {

/// One of each way of adding up a window, with sides of about `side`.
std::vector<Filter> sums_of_side(Random& random, int side) {
  const int radius = side / 2;
  return {make_filter("convolve", dense_kernel(random, side, side, -0.5)),
          make_filter("mean", dense_kernel(random, side, side, 0.1)),
          make_filter("sum", random_kernel(random, side, side)),
          make_filter("bilateral", square(side)),
          make_filter("frost", circle(radius)),
          make_filter("gaussian", circle(radius)),
          make_filter("tpi", circle(radius)),
          make_filter("mean", annulus(radius, 0.5 * radius)),
          make_filter("stddev", square(side)),
          make_filter("dev", circle(radius)),
          make_filter("lee", square(side))};
}

TEST_P(BackendTest, DenseWindowsOfEverySideAreAccurate) {
  for (int side = 1; side <= 69; side += 2) {
    const Name name = random().pick({"convolve", "mean", "sum", "bilateral", "frost"});
    const DataType type = random().pick({DataType::float32, DataType::uint16});
    Filter filter = random_filter(random(), name, type, 1);
    const int width = random().pick({side, 70 - side, 3});
    filter.window = !filter.info->weighted()
                        ? rectangle(width, side)
                        : dense_kernel(random(), width, side, name == "mean" ? 0.1 : -0.5);
    const Pattern pattern = random().pick({Pattern::terrain, Pattern::speckle});
    const Voids voids = random().pick({Voids::none, Voids::scattered, Voids::collar, Voids::most});
    check(filter,
          make_raster(random(), random_encoding(random(), type), {0, 0, 80, 75}, pattern, voids));
  }
}

// The raster is large enough for blocks of threads that meet no void, edge or huge value.
TEST_P(BackendTest, SumsInFloatsHaveNoSeams) {
  Raster source = make_raster(random(), {DataType::float32}, {0, 0, 330, 200}, Pattern::terrain);
  source.set(250, 60, reference::kNan);
  source.set(270, 120, 3e38);
  source.set(272, 121, 3e38);
  source.set(20, 190, 1e-30);
  source.set(300, 170, -reference::kInfinity);
  for (const int side : {5, 15, 33}) {
    for (const Filter& filter : sums_of_side(random(), side)) {
      const Plan plan(std::vector{filter}, source.encoding(), source.rect().size());
      const Raster all = run(backend(), plan, source, source.rect());
      for (const Rect part : {Rect{41, 37, 150, 97}, {170, 75, 70, 1}, {200, 3, 67, 130}}) {
        EXPECT_EQ(reference::differences(all.view(), run(backend(), plan, source, part).view()), "")
            << describe({filter}, source);
      }
    }
  }
}

TEST_P(BackendTest, WindowsBeyondTheRangeOfFloatsAreAccurate) {
  for (const int side : {3, 9, 17, 33}) {
    for (const Filter& filter : sums_of_side(random(), side)) {
      for (const double size : {1e-28, 1e-15, 1e22, 3e38}) {
        check(filter,
              floats_of({21, 18}, [&](int64_t, int64_t) { return size * random().fraction(); }));
      }
      Raster source = make_raster(random(), {DataType::float32}, {0, 0, 45, 20}, Pattern::speckle,
                                  Voids::scattered);
      source.set(0, 1, reference::kInfinity);
      source.set(44, 10, -3.4e38);
      check(filter, source);
    }
  }
}

// With few values, every addition rounds the same way.
TEST_P(BackendTest, RoundingDoesNotPileUp) {
  const Raster chequered =
      floats_of({150, 140}, [](int64_t x, int64_t y) { return (x + y) % 2 == 0 ? 0.7 : -0.3; });
  const Raster spiked = floats_of(
      {150, 140}, [](int64_t x, int64_t y) { return x % 72 == 0 && y % 72 == 0 ? 1234.5 : 0.1; });
  for (const int side : {7, 63, 131}) {
    std::vector<Filter> filters = sums_of_side(random(), side);
    filters.push_back(make_filter("convolve", kernel(side, side, std::vector(side * side, 0.1))));
    std::erase_if(filters, [&](const Filter& filter) {
      return side > 63 && filter.info->name == "frost";  // for time
    });
    for (const Filter& filter : filters) {
      check(filter, chequered);
      check(filter, spiked);
    }
  }
}

TEST_P(BackendTest, FlatGroundIsExactlyFlat) {
  constexpr float kHeight = 1873.37F;
  const Raster lake = floats_of({90, 80}, [](int64_t x, int64_t y) {
    return (x * 7 + y * 13) % 97 == 0 ? reference::kNan : kHeight;
  });
  const auto expect_all = [&](const Filter& filter, float expected) {
    const Raster result = filtered(filter, lake);
    int wrong = 0;
    for_each_piece(lake.rect(), {1, 1}, [&](const Rect& cell) {
      if (!std::isnan(lake.value(cell.x, cell.y)) && result.value(cell.x, cell.y) != expected)
        ++wrong;
    });
    EXPECT_EQ(wrong, 0) << describe({filter}, lake);
  };
  for (const int side : {3, 7, 15, 41}) {
    for (const Window& window : {square(side), circle(0.5 * (side - 1))}) {
      for (const Name name : {"mean", "lee", "bilateral", "frost"})
        expect_all(make_filter(name, window), kHeight);
      for (const Name name : {"tpi", "stddev", "dev"}) expect_all(make_filter(name, window), 0);
    }
    expect_all(make_filter("mean", dense_kernel(random(), side, side, 0.1)), kHeight);
  }
  expect_all(make_filter("laplacian", square(3)), 0);
}

// The relief is a thousandth of the height, and results are held to a fifth of the height's last
// digit.
TEST_P(BackendTest, HighGroundKeepsItsDigits) {
  const Raster low = floats_of({100, 90}, [&](int64_t, int64_t) {
    return static_cast<double>(random().between(0, 8191)) / 1024;
  });
  const Raster high =
      floats_of({100, 90}, [&](int64_t x, int64_t y) { return low.value(x, y) + 8000; });
  for (const Filter& filter :
       {make_filter("laplacian", square(3)), make_filter("tpi", square(5)),
        make_filter("tpi", circle(20)), make_filter("stddev", square(9)),
        make_filter("convolve", kernel(3, 3, {-0.1, 0, 0.1, -0.2, 0, 0.2, -0.1, 0, 0.1}),
                    NodataPolicy::ignore, EdgePolicy::reflect)}) {
    const Raster expected = filtered(filter, low);
    const Raster found = filtered(filter, high);
    Real worst = 0;
    for_each_piece(low.rect(), {1, 1}, [&](const Rect& cell) {
      worst =
          std::max(worst, std::abs(found.value(cell.x, cell.y) - expected.value(cell.x, cell.y)));
    });
    EXPECT_LT(worst, 1e-4) << describe({filter}, high);
  }
}

TEST_P(BackendTest, SpeckleFiltersGiveZeroWhereTheMeanIsExactlyZero) {
  const Raster source = raster_of({DataType::float32}, 3, {-2, -1, -1, 0, -3, 1, 3, 3, 0});
  for (const Name name : {"lee", "kuan", "gamma_map", "frost"}) {
    EXPECT_NEAR(filtered(make_filter(name, square(3)), source).value(1, 1), 0, 1e-6) << name;
  }
}

// On the top row, the weights that are left add up to 0 in doubles but not in floats.
TEST_P(BackendTest, AMeanWhoseValidWeightsCancelIsInvalid) {
  const Raster source = make_raster(random(), {DataType::float32}, {0, 0, 5, 3}, Pattern::speckle);
  const Filter filter = make_filter("mean", kernel(3, 3, {0, 1, 0, -0.5, 0.3, 0.2, 0, 0, 0}));
  EXPECT_TRUE(std::isnan(filtered(filter, source).value(2, 0)));
}

TEST_P(BackendTest, RoundWindowsOfEveryRadiusAreAccurate) {
  for (int radius = 1; radius <= 90; radius += 1 + radius / 12) {
    const Name name = random().pick({"max", "range", "tpi", "sum", "stddev", "lee"});
    const Encoding encoding = with_nodata(
        random().pick({DataType::uint16, DataType::float32, DataType::float32, DataType::float64}));
    const Window window =
        random().pick({circle(radius), annulus(radius, 0.6 * radius), ellipse(3.5, 4 * radius)});
    check(make_filter(name, window), make_raster(random(), encoding, {0, 0, 30, window.height + 25},
                                                 Pattern::speckle, Voids::scattered));
  }
}

}  // namespace
}  // namespace gpufilter::test
