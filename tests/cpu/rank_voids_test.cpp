// The CPU takes small and middling percentiles from networks, and does the windows that miss a cell
// again.
#include "tests/backend/fixture.h"
#include "tests/reference/check.h"

namespace gpufilter::test {
namespace {

class CpuRankVoidsTest : public BackendTest {
 protected:
  void check_every_cell(const Filter& filter, const Raster& source) const {
    EXPECT_EQ(
        reference::mismatches(filter, {source.encoding(), source.rect().size(), source.view()},
                              filtered(filter, source).view()),
        "");
  }
};

TEST_P(CpuRankVoidsTest, EveryPercentileIsExactAmongAFewSmallVoids) {
  for (int round = 0; round < 80 && !failed_enough(); ++round) {
    const DataType type = random().pick(kDataTypes);
    const Filter filter = random_filter(random(), random().pick({"median", "percentile"}), type, 3);
    // Two patches each way, for most types.
    const Rect rect{0, 0, random().between(400, 520), random().between(72, 80)};
    check_every_cell(filter, make_raster(random(), random_encoding(random(), type), rect,
                                         Pattern::noise, Voids::specks));
  }
}

TEST_P(CpuRankVoidsTest, EveryPercentileIsExactAmongManyVoids) {
  for (int round = 0; round < 300 && !failed_enough(); ++round) {
    const DataType type = random().pick(kDataTypes);
    Filter filter = random_filter(random(), random().pick({"median", "percentile"}), type, 3);
    if (filter.info->name == "median" && random().chance(0.5)) {
      filter.window = square(random().pick({3, 5, 7}));
    }
    // Wide enough to fill a network's lanes, or sliding would serve it.
    const Rect rect{0, 0, random().between(400, 600), random().between(8, 16)};
    // Between subnormal Float64 values, which `extremes` has, a result may be one step off.
    const Pattern odd = type == DataType::float64 ? Pattern::classes : Pattern::extremes;
    const Pattern pattern = random().pick({Pattern::noise, Pattern::terrain, odd});
    const Voids voids = random().pick({Voids::scattered, Voids::most, Voids::collar});
    check_every_cell(filter,
                     make_raster(random(), random_encoding(random(), type), rect, pattern, voids));
  }
}

TEST_P(CpuRankVoidsTest, AWideVoidIsFilledOnlyWhereWindowsReachOutOfIt) {
  Raster source =
      make_raster(random(), with_nodata(DataType::int16), {0, 0, 600, 80}, Pattern::noise);
  for_each_piece({0, 5, 600, 55}, {1, 1},
                 [&](const Rect& cell) { source.set(cell.x, cell.y, 21); });
  for (const NodataPolicy policy : {NodataPolicy::fill, NodataPolicy::holes}) {
    for (const int side : {3, 5, 7})
      check_every_cell(make_filter("median", square(side), policy), source);
  }
}

TEST_P(CpuRankVoidsTest, SmallMediansFillFewHolesAndMany) {
  for (int round = 0; round < 100 && !failed_enough(); ++round) {
    const DataType type = random().pick(kDataTypes);
    Filter filter = make_filter("median", square(random().pick({3, 5, 7})), NodataPolicy::holes);
    filter.edge = random().pick({EdgePolicy::ignore, EdgePolicy::nearest, EdgePolicy::reflect});
    const Rect rect{0, 0, random().between(1, 600), random().between(1, 40)};
    const Voids voids = random().pick({Voids::specks, Voids::scattered, Voids::most});
    check_every_cell(filter, make_raster(random(), random_encoding(random(), type), rect,
                                         Pattern::noise, voids));
  }
}

INSTANTIATE_TEST_SUITE_P(Cpu, CpuRankVoidsTest, testing::Values(Device::cpu));

}  // namespace
}  // namespace gpufilter::test
