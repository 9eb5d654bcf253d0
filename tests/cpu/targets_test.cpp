// The CPU back end has a copy of its kernels for each instruction set, and runs only the best.
#include <hwy/targets.h>

#include "tests/backend/fixture.h"

namespace gpufilter::test {
namespace {

class CpuTargetTest : public BackendTest {
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }
};

TEST_P(CpuTargetTest, EveryInstructionSetOfThisProcessorMatchesTheReference) {
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    for (const DataType type :
         {DataType::uint8, DataType::int16, DataType::uint32, DataType::float32, DataType::int64}) {
      const Raster source =
          make_raster(random(), with_nodata(type), {0, 0, 85, 13}, Pattern::speckle, Voids::collar);
      for (const int side : {3, 5, 7}) check(make_filter("median", square(side)), source);
      Filter quartile = make_filter("percentile", rectangle(5, 3));
      quartile.numbers["q"] = 25;
      const Raster wide = make_raster(random(), {type}, {0, 0, 530, 11}, Pattern::noise);
      const Raster holed =
          make_raster(random(), with_nodata(type), wide.rect(), Pattern::noise, Voids::scattered);
      for (const Filter& filter : {quartile, make_filter("median", circle(2))}) {
        check(filter, wide);
        check(filter, holed);
      }
      for (const Name name : all_filters()) check(random_filter(random(), name, type, 4), source);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Cpu, CpuTargetTest, testing::Values(Device::cpu));

}  // namespace
}  // namespace gpufilter::test
