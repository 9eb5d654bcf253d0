// Medians of small squares, among voids that are laid out to upset a sorting network.
#include "tests/backend/fixture.h"
#include "tests/reference/check.h"

namespace gpufilter::test {
namespace {

/// Noise that takes in both ends of an integer type, and is masked where `is_void(x, y)`.
template <class IsVoid>
Raster masked_noise(Random& random, DataType type, Size size, const IsVoid& is_void) {
  Raster raster = make_raster(
      random, {.type = type, .masked = true}, whole(size),
      is_float(type) ? Pattern::noise : random.pick({Pattern::noise, Pattern::extremes}));
  const Tile tile = raster.tile();
  for_each_piece(tile.rect, {1, 1}, [&](const Rect& cell) {
    tile.mask[cell.y * tile.pitch + cell.x] = is_void(cell.x, cell.y) ? 0 : 255;
  });
  return raster;
}

std::string mismatches(const Filter& filter, const Raster& source, const Raster& result) {
  return reference::mismatches(filter, {source.encoding(), source.rect().size(), source.view()},
                               result.view());
}

// Missing rows move the median of the rest as far from the window's middle rank as it can go.
TEST_P(BackendTest, SmallMediansAreExactAmongMissingRowsAndAtEveryDensityOfVoids) {
  for (const DataType type : {DataType::uint8, DataType::int16, DataType::float32}) {
    for (const int side : {3, 5, 7}) {
      const Filter filter = make_filter("median", square(side), NodataPolicy::fill);
      const Raster striped = masked_noise(random(), type, {70, 37},
                                          [](int64_t, int64_t y) { return y % 8 == 3 || y > 27; });
      const Raster fading = masked_noise(random(), type, {131, 19}, [&](int64_t x, int64_t) {
        return random().chance(static_cast<double>(x) / 120);
      });
      for (const Raster* source : {&striped, &fading}) {
        EXPECT_EQ(mismatches(filter, *source, filtered(filter, *source)), "");
      }
    }
  }
}

// Along a row come a wide void, whole ground with one speck, and scattered voids. The speck moves
// across the boundary of a group of 32 columns.
TEST_P(BackendTest, SmallMediansAreExactWhereWholeGroundMeetsVoids) {
  int speck = 1245;
  for (const NodataPolicy policy :
       {NodataPolicy::ignore, NodataPolicy::propagate, NodataPolicy::fill, NodataPolicy::holes}) {
    for (const DataType type : {DataType::uint8, DataType::float32}) {
      const Filter filter = make_filter("median", square(random().pick({3, 5})), policy,
                                        random().pick({EdgePolicy::ignore, EdgePolicy::reflect}));
      ++speck;
      const Raster source = masked_noise(random(), type, {2100, 24}, [&](int64_t x, int64_t y) {
        return x < 600 || (x == speck && y % 9 == 8) || (x > 1900 && random().chance(0.2));
      });
      EXPECT_EQ(mismatches(filter, source, filtered(filter, source)), "");
    }
  }
}

}  // namespace
}  // namespace gpufilter::test
