// Entropy, Simpson's index, the fraction of some classes, and the mode's ties.
#include <cmath>
#include <numbers>

#include "tests/backend/fixture.h"

namespace gpufilter::test {
namespace {

using reference::kNan;

/// Each of `count` values at least once, from `top` down in steps of `step`.
Raster with_classes(Random& random, const Encoding& encoding, Size size, int count, Real top,
                    Real step) {
  return drawn(encoding, size, [&](int64_t x, int64_t y) {
    const int64_t index = y * size.width + x;
    if (encoding.may_be_invalid() && index >= count && random.chance(0.03)) return kNan;
    return top - step * static_cast<Real>(index < count ? index : random.between(0, count - 1));
  });
}

// The shares are a half, a quarter and a quarter.
TEST_P(BackendTest, DiversityAndFractionComeFromTheSharesOfValidCells) {
  const Raster source = raster_of(with_nodata(DataType::uint8), 5, {41, 42, 41, kNan, 11});
  const auto middle = [&](const char* text) {
    return filtered(with_window(text, rectangle(5, 1)), source).value(2, 0);
  };
  EXPECT_NEAR(middle("entropy"), 1.5 * std::numbers::ln2, 1e-6);
  EXPECT_NEAR(middle("simpson"), 0.625, 1e-6);
  EXPECT_NEAR(middle("fraction,classes=[41,42,43]"), 0.75, 1e-6);
  EXPECT_NEAR(middle("fraction,classes=[11,11]"), 0.25, 1e-6);
  EXPECT_EQ(middle("fraction,classes=[21,41.5,297,-215]"), 0);
}

TEST_P(BackendTest, AClassIsAnUnscaledValueOrTheNearestFloat) {
  const auto share = [&](const char* text, const Encoding& encoding, Real stored) {
    return filtered(filter_of(text), raster_of(encoding, 1, {stored})).value(0, 0);
  };
  const Encoding scaled{.type = DataType::int16, .scale = -0.1, .offset = 5};
  EXPECT_EQ(share("fraction,classes=4.7", scaled, 3), 1);
  EXPECT_EQ(share("fraction,classes=3", scaled, 3), 0);
  EXPECT_EQ(share("fraction,classes=4.701", scaled, 3), 0);
  EXPECT_EQ(share("fraction,classes=25", {.type = DataType::uint8, .scale = 0.1F}, 250), 1);
  for (const DataType type : {DataType::float16, DataType::float32, DataType::float64}) {
    const Real nearest = reference::rounded(0.1, type);
    EXPECT_EQ(share("fraction,classes=0.1", {type}, nearest), 1);
    EXPECT_EQ(share("fraction,classes=0.1", {type}, reference::neighbour(nearest, type, 1)), 0);
    EXPECT_EQ(share("fraction,classes=0", {type}, -0.0L), 1);
  }
  EXPECT_EQ(share("fraction,classes=9007199254740992", {DataType::int64}, 0x1p53L), 1);
  EXPECT_EQ(share("fraction,classes=9007199254740992", {DataType::int64}, 0x1p53L + 1), 0);
}

TEST_P(BackendTest, FractionTakesTheLongestListAndTheLargestWindows) {
  Filter filter = filter_of("fraction,classes=0");
  filter.classes.resize(1024);
  for (double& one : filter.classes) one = static_cast<double>(random().between(0, 3000));
  for (const DataType type : {DataType::uint16, DataType::int32, DataType::float32}) {
    filter.window = random().pick({square(3), circle(2)});
    check(filter, with_classes(random(), with_nodata(type), {20, 9}, 3000, 3100, 1));
  }
  for (const Window& window : {rectangle(4097, 3), circle(70)}) {
    check(with_window("fraction,classes=[42,43]", window),
          make_raster(random(), with_nodata(DataType::uint8), {0, 0, window.width + 9, 4},
                      Pattern::classes, Voids::scattered));
  }
}

TEST_P(BackendTest, TheModeKeepsACentreThatTiesOnlyIfAsked) {
  const auto middle = [&](const char* text, const std::vector<Real>& cells) {
    return filtered(with_window(text, rectangle(5, 1)),
                    raster_of(with_nodata(DataType::uint8), 5, cells))
        .value(2, 0);
  };
  EXPECT_EQ(middle("mode", {1, 1, 7, 7, 3}), 1);
  EXPECT_EQ(middle("mode,ties=centre", {1, 1, 7, 7, 3}), 7);
  EXPECT_EQ(middle("mode,ties=centre", {7, 7, 3, 1, 1}), 1);
  EXPECT_EQ(middle("mode,ties=centre,nodata=fill", {7, 7, kNan, 1, 1}), 1);
}

// Windows of under 256 cells and over, whose counts fit a byte or don't.
TEST_P(BackendTest, DiversityIsRightForFewValuesAndForThousands) {
  constexpr Size kSize{90, 50};
  for (const Raster& source :
       {with_classes(random(), with_nodata(DataType::uint8), kSize, 8, 90, 11),
        with_classes(random(), {DataType::uint8}, kSize, 256, 255, 1),
        with_classes(random(), {DataType::int8}, kSize, 256, 127, 1),
        with_classes(random(), {DataType::uint16}, kSize, 4000, 65535, 16),
        with_classes(random(), with_nodata(DataType::uint16), kSize, 3, 65535, 32767),
        with_classes(random(), with_nodata(DataType::int32), kSize, 5, 2e9, 1e9),
        with_classes(random(), {DataType::uint64}, kSize, 40, 0x1p64L - 1, 1),
        with_classes(random(), {DataType::float32}, kSize, 3000, 100, 0.125)}) {
    for (const Window& window : {square(3), square(15), square(17), circle(14)}) {
      check_together({with_window("entropy", window), with_window("simpson", window),
                      with_window("mode,ties=centre", window)},
                     source);
      check_tiles({with_window(random().pick({"entropy", "simpson"}), window)}, source);
    }
  }
}

// One class fills more than 65535 cells of each window of the first raster.
TEST_P(BackendTest, DiversityIsRightInTheLargestWindows) {
  const Raster lake =
      drawn({DataType::uint8}, {24, 9}, [](int64_t x, int64_t y) { return x + y == 0 ? 7 : 255; });
  const Raster mixed = with_classes(random(), {DataType::float32}, {60, 40}, 2000, 100, 0.5);
  for (const Name name : {"entropy", "simpson"}) {
    const Filter filter = make_filter(name, square(name == "entropy" ? 301 : 259),
                                      NodataPolicy::ignore, EdgePolicy::reflect);
    check(filter, lake, {0, 0, 3, 2});
    check(filter, mixed, {30, 20, 2, 2});
  }
}

// A count that slides has been through the noise before it reaches the patch.
TEST_P(BackendTest, OneClassHasExactlyNoDiversityBesideNoise) {
  for (const DataType type : {DataType::uint8, DataType::float32}) {
    const Raster source = drawn({type}, {120, 110}, [&](int64_t x, int64_t y) {
      return std::abs(x - 70) < 20 && std::abs(y - 70) < 20 ? 42 : random().between(0, 255);
    });
    for (const char* text : {"entropy,size=7", "entropy,size=31", "simpson,size=31",
                             "texture,size=31,measure=entropy,low=0,high=256"}) {
      EXPECT_EQ(filtered(filter_of(text), source).value(70, 70), 0) << text;
    }
  }
}

}  // namespace
}  // namespace gpufilter::test
