// What is computed, and how often, for each way of reading.
#include <random>
#include <thread>

#include "tests/gdal_plugin/probe.h"
#include "tests/gdal_plugin/support.h"
#include "tests/gdal_plugin/vrt/vrt_text.h"

namespace gpufilter::test {
namespace {

constexpr int64_t kBlock = 256 * 256;
using Pipeline = GdalTest;

TEST_F(Pipeline, AReadComputesOnlyItsBlocksAndASecondComputesNothing) {
  Probe probe{.size = {20000, 20000}};
  const Dataset dataset = filtered("median,size=5", probe.name());
  const Cells first = read(dataset, Rect{1000, 1100, 100, 100});
  EXPECT_EQ(pixels_computed(dataset), 2 * kBlock);
  EXPECT_TRUE(same(first, read(dataset, first.rect)));
  EXPECT_EQ(pixels_computed(dataset), 2 * kBlock);

  static_cast<void>(read(dataset, Rect{512, 768, 1024, 768}));
  EXPECT_EQ(pixels_computed(dataset), 12 * kBlock);
}

TEST_F(Pipeline, BlocksLiveInGdalsCache) {
  Probe probe{.size = {1024, 1024}};
  const Dataset dataset = filtered("max", probe.name());
  const GIntBig before = GDALGetCacheUsed64();
  static_cast<void>(read(dataset));
  // The source's blocks would double this.
  EXPECT_NEAR(GDALGetCacheUsed64() - before, 2 * probe.size.area(), 20000);
  dataset->FlushCache();
  EXPECT_EQ(GDALGetCacheUsed64(), before);
}

struct Reader {
  const char* name;
  Size request;
  int64_t cache_megabytes;
};

class Readers : public GdalTest, public testing::WithParamInterface<Reader> {};

TEST_P(Readers, GetTheWholeResultWithoutComputingOrDecodingTwice) {
  Probe probe{.size = {2100, 1300}};
  const Cells expected = read(filtered("mean,size=9", probe.name()));
  probe.decoded_blocks = 0;

  const CacheSize cache(GetParam().cache_megabytes);
  const Dataset dataset = filtered("mean,size=9", probe.name());
  for_each_piece(expected.rect, GetParam().request, [&](const Rect& rect) {
    ASSERT_TRUE(same(expected.crop(rect), read(dataset, rect)));
  });
  EXPECT_EQ(pixels_computed(dataset), probe.size.area());
  EXPECT_EQ(probe.decoded_blocks, probe.block_count());
}

INSTANTIATE_TEST_SUITE_P(Pipeline, Readers,
                         testing::Values(Reader{"Scanlines", {2100, 1}, 1024},
                                         Reader{"Columns", {1, 1300}, 1024},
                                         Reader{"Strips", {2100, 107}, 1024},
                                         Reader{"Tiles", {100, 100}, 1024},
                                         Reader{"ScanlinesInATinyCache", {2100, 1}, 1},
                                         Reader{"ColumnsInATinyCache", {1, 1300}, 1},
                                         Reader{"StripsInATinyCache", {2100, 107}, 1},
                                         Reader{"BlocksInATinyCache", {256, 256}, 1},
                                         Reader{"AllAtOnceInATinyCache", {2100, 1300}, 1}),
                         [](const auto& test) { return test.param.name; });

TEST_F(Pipeline, AnyRequestEqualsTheSameCropOfTheWhole) {
  const std::string source =
      write("in.tif", {.size = {1100, 900}, .type = GDT_Float32, .nodata = -9999});
  std::mt19937 random(7);
  for (const char* filter :
       {"gaussian,sigma=4", "stddev,size=21,edge=wrap", "median,size=5,nodata=fill"}) {
    const Cells expected = read(filtered(filter, source));
    for (const auto& [megabytes, threads] : {std::pair(1024, "4"), {1, "3"}, {2, "1"}}) {
      const CacheSize cache(megabytes);
      const Setting count("GDAL_NUM_THREADS", threads);
      const Dataset dataset = filtered(filter, source);
      Rect rect;
      for (int i = 0; i < 30; ++i) {
        // Runs of adjacent requests start read-ahead, and the jumps abandon it.
        rect = Rect{rect.x, rect.bottom(), rect.width, rect.height}.clipped(expected.rect);
        if (rect.empty() || random() % 4 == 0) {
          const auto below = [&](int64_t limit) { return static_cast<int64_t>(random() % limit); };
          rect =
              Rect{below(1100), below(900), 1 + below(700), 1 + below(200)}.clipped(expected.rect);
        }
        if (random() % 10 == 0) advise_all(*dataset);
        ASSERT_TRUE(same(expected.crop(rect), read(dataset, rect))) << filter << " " << megabytes;
      }
      if (megabytes == 1024) {
        EXPECT_LE(pixels_computed(dataset), expected.rect.area());
      }
    }
  }
}

TEST_F(Pipeline, ThreadsThatShareABatchWithALargeHaloGiveTheSingleThreadBits) {
  Probe probe{.size = {5000, 5000}, .type = GDT_Float32};
  const auto read_with = [&](const char* threads) {
    const Setting count("GDAL_NUM_THREADS", threads);
    return read(filtered("mean,size=4097", probe.name()), Rect{2048, 2048, 512, 256});
  };
  EXPECT_TRUE(same(read_with("1"), read_with("6")));
}

TEST_F(Pipeline, StatisticsReadBlockByBlockComputeEachOnce) {
  Probe probe{.size = {3000, 1500}};
  const Dataset dataset = filtered("max", probe.name());
  std::array<double, 2> range{};
  ASSERT_EQ(dataset->GetRasterBand(1)->ComputeRasterMinMax(FALSE, range.data()), CE_None);
  EXPECT_EQ(range[1], 250);
  EXPECT_EQ(pixels_computed(dataset), probe.size.area());
}

TEST_F(Pipeline, SequentialAndAdvisedReadersAreReadAheadOfButNotFar) {
  Probe probe{.size = {4096, 500000}};
  for (const bool advised : {true, false}) {
    const Dataset dataset = filtered("max", probe.name());
    if (advised) advise_all(*dataset);
    for (int y = 0; y < (advised ? 1 : 3); ++y)
      static_cast<void>(read(dataset, Rect{0, y, 4096, 1}));
    EXPECT_TRUE(eventually([&] { return pixels_computed(dataset) > 4096 * 256; }));
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    EXPECT_LE(pixels_computed(dataset), 4096 * 256 * 12);
  }
}

TEST_F(Pipeline, ReadAheadWorksThroughPixelFunctionsAndTheStep) {
  Probe probe{.size = {2048, 500000}};
  const std::string passed_through = "GPUFILTER:source:" + probe.name();
  for (const std::string& name : and_step(
           {vrt(probe.size, function_band("UInt16", "gpu_max", "", simple_source(passed_through)))},
           processed_vrt(file_element(passed_through), filter_step("max")))) {
    probe.decoded_blocks = 0;
    const Dataset dataset = open(name);
    for (int y = 0; y < 768; y += 256) static_cast<void>(read(dataset, Rect{0, y, 2048, 256}));
    // The reads themselves need four rows of the source's blocks.
    EXPECT_TRUE(eventually([&] { return probe.decoded_blocks > 4 * 8; }));
  }
}

TEST_F(Pipeline, OneLongPassStaysOutOfTheCache) {
  Probe probe{.size = {8192, 40000}, .type = GDT_Byte};
  const CacheSize cache(200);
  const Dataset dataset = filtered("max", probe.name());
  advise_all(*dataset);
  const GIntBig before = GDALGetCacheUsed64();
  for (int y = 0; y < 1024; y += 128) ASSERT_TRUE(can_read(*dataset, Rect{0, y, 8192, 128}));
  // Workers hold a few of the source's blocks for a moment.
  EXPECT_LT(GDALGetCacheUsed64() - before, 1 << 20);

  // A window read afterwards is kept as usual.
  const Rect window{300, 20000, 1500, 1500};
  ASSERT_TRUE(can_read(*dataset, window));
  EXPECT_GE(GDALGetCacheUsed64(), before + window.area());
}

TEST_F(Pipeline, ALongPassForgetsNoSourceThatItStillNeeds) {
  const CacheSize cache(200);
  for (const char* filter : {"max", "max,size=3x601"}) {
    std::atomic<int> decoded = 0;
    Probe probe{.size = {4096, 100000}, .type = GDT_Byte, .value = nullptr};
    probe.on_decode = [&](const Rect& block) {
      decoded += block.y < 8192;
      return true;
    };
    const Dataset dataset = filtered(filter, probe.name());
    advise_all(*dataset);
    for (int y = 0; y < 8192; y += 256) ASSERT_TRUE(can_read(*dataset, Rect{0, y, 4096, 256}));
    EXPECT_EQ(decoded, 16 * 32) << filter;
  }
}

TEST_F(Pipeline, ALongPassInSwathsDoesNotComputeThoseToItsLeftAgain) {
  const CacheSize cache(16);
  const Setting threads("GDAL_NUM_THREADS", "2");
  Probe probe{.size = {8192, 100000}, .value = nullptr};
  const Dataset dataset = filtered("max", probe.name());
  const auto cells_computed_for = [&](const Rect& rows) {
    const int64_t before = pixels_computed(dataset);
    for_each_piece(rows, {1024, 1024}, [&](const Rect& swath) {
      for_each_piece(swath, {512, 256},
                     [&](const Rect& tile) { EXPECT_TRUE(can_read(*dataset, tile)); });
    });
    return pixels_computed(dataset) - before;
  };
  // The first swaths teach the order. The margin is for what is read ahead at the end.
  cells_computed_for({0, 0, 8192, 3072});
  const Rect rows{0, 3072, 8192, 6144};
  EXPECT_LT(cells_computed_for(rows), rows.area() + 8192 * 600);
}

TEST_F(Pipeline, ForcedCachingChangesNothing) {
  const std::string source = write("in.tif", {.nodata = 0});
  const Dataset expected = translate("GPUFILTER:median:" + source);
  const Setting forced("GDAL_FORCE_CACHING", "YES");
  EXPECT_TRUE(same(expected, filtered("median", source)));
}

}  // namespace
}  // namespace gpufilter::test
