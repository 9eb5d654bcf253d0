// Life inside someone else's process: threads, fork, closing, cancelling and exit.
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <thread>

#include "gdal_plugin/pipeline/batch.h"
#include "tests/gdal_plugin/probe.h"
#include "tests/gdal_plugin/support.h"
#include "tests/gdal_plugin/vrt/vrt_text.h"

namespace gpufilter::test {
namespace {

int64_t count_of(const char* what) {
  return std::distance(std::filesystem::directory_iterator(std::string("/proc/self/") + what), {});
}

/// A median of the source through each way in that GDAL opens by name.
Strings ways_in(const std::string& source, Size size, const std::string& side = "5") {
  const std::string passed_through = "GPUFILTER:source:" + source;
  return and_step({"GPUFILTER:median,size=" + side + ":" + source,
                   vrt(size, function_band("UInt16", "gpu_median", "size='" + side + "'",
                                           simple_source(passed_through)))},
                  processed_vrt(file_element(passed_through), filter_step("median,size=" + side)));
}

/// Reads the first rows, so that the rest is being read ahead.
void start_pass(GDALDataset& dataset) {
  for (int y = 0; y < 768; y += 256) {
    ASSERT_TRUE(can_read(dataset, Rect{0, y, dataset.GetRasterXSize(), 256}));
  }
}

class Host : public GdalTest {
 protected:
  static constexpr Size kSize{900, 1600};

  [[nodiscard]] Cells single_threaded() const {
    const Setting one("GDAL_NUM_THREADS", "1");
    return read(filtered("median,size=5", source));
  }

  std::string source = write("in.tif", {.size = kSize, .options = {"TILED=YES"}});
};

TEST_F(Host, SixteenThreadsOnSeparateDatasetsGiveTheSingleThreadBits) {
  const Cells expected = single_threaded();
  const Strings names = ways_in(source, kSize);
  const CacheSize cache(8);
  std::vector<std::jthread> threads;
  threads.reserve(16);
  for (int i = 0; i < 16; ++i) {
    threads.emplace_back([&, i] {
      const Setting workers("GDAL_NUM_THREADS", "4");
      const Dataset dataset = open(names[i % names.size()]);
      for_each_piece(expected.rect, {i % 2 ? 900 : 300, 100 + i}, [&](const Rect& rect) {
        EXPECT_TRUE(same(expected.crop(rect), read(dataset, rect)));
      });
    });
  }
}

#ifdef GDAL_OF_THREAD_SAFE
TEST_F(Host, AThreadSafeDatasetGivesTheSingleThreadBits) {
  const Cells expected = single_threaded();
  for (const std::string& name : ways_in(source, kSize)) {
    const Dataset shared =
        open(name.starts_with('<') ? write_text("in.vrt", name) : name, GDAL_OF_THREAD_SAFE);
    std::vector<std::jthread> threads;
    threads.reserve(16);
    for (int i = 0; i < 16; ++i) {
      threads.emplace_back([&, rect = Rect{i * 20, i * 90, 500, 200}] {
        EXPECT_TRUE(same(expected.crop(rect), read(shared, rect)));
      });
    }
  }
}
#endif

TEST_F(Host, AMultiThreadedWarpGivesTheBitsOfWarpingACopy) {
  const Strings arguments{"-t_srs", "EPSG:3035", "-et",           "0",   "-multi", "-wm",
                          "2",      "-wo",       "NUM_THREADS=2", "-ts", "400",    "700"};
  const std::string name = "GPUFILTER:gaussian:" + source;
  EXPECT_TRUE(same(warp(translate(name)->GetDescription(), arguments), warp(name, arguments)));
}

TEST_F(Host, AHundredDatasetsShareOnePoolAndFewHandles) {
  EXPECT_TRUE(can_read(*filtered("max", source)));
  const int64_t threads = count_of("task");
  const int64_t files = count_of("fd");
  std::vector<Dataset> datasets;
  for (int i = 0; i < 100; ++i) start_pass(*datasets.emplace_back(filtered("max", source)));
  EXPECT_LE(count_of("task"), threads + 4);
  EXPECT_LE(count_of("fd"), files + 100 + 128 + 4);
}

TEST_F(Host, AThousandOpensAndClosesLeakNothing) {
  const Size size{300, 270};
  const Strings names = ways_in(write("small.tif", {size}), size, "3");
  const auto churn = [&](int times) {
    for (int i = 0; i < times; ++i)
      EXPECT_TRUE(can_read(*open(names[i % names.size()]), Rect{256, 250, 9, 9}));
  };
  const auto holdings = [] {
    int datasets = 0;
    GDALDataset::GetOpenDatasets(&datasets);
    return std::tuple(count_of("fd"), datasets, GDALGetCacheUsed64());
  };
  churn(9);
  const auto before = holdings();
  churn(1000);
  EXPECT_EQ(holdings(), before);
  EXPECT_TRUE(eventually([] { return plugin::Batch::bytes_in_flight() == 0; }));
}

TEST_F(Host, AForkedChildGetsTheRightPixelsWhileItsParentReadsOn) {
#ifdef __SANITIZE_THREAD__
  GTEST_SKIP() << "ThreadSanitizer can't follow threads that start after a fork";
#endif
  // A child can't use its parent's GPU, so only `auto` can serve it.
  const Setting device("GPUFILTER_DEVICE", "auto");
  const Cells expected = single_threaded();
  for (const std::string& name : ways_in(source, kSize)) {
    const Dataset inherited = open(name);
    start_pass(*inherited);
    const pid_t child = fork();
    ASSERT_GE(child, 0);
    const bool right = same(expected, read(inherited)) && same(expected, read(open(name)));
    if (child == 0) _exit(right ? 0 : 1);
    int status = -1;
    ASSERT_EQ(waitpid(child, &status, 0), child);
    EXPECT_TRUE(right);
    EXPECT_EQ(status, 0) << name;
  }
}

TEST_F(Host, AForkedChildThatCannotReopenTheSourceFailsRatherThanShareItsParentsFile) {
#ifdef __SANITIZE_THREAD__
  GTEST_SKIP() << "ThreadSanitizer can't follow threads that start after a fork";
#endif
  const Setting device("GPUFILTER_DEVICE", "cpu");
  const Dataset inherited = filtered("max", source);
  std::filesystem::rename(write("new.tif"), source);
  const pid_t child = fork();
  ASSERT_GE(child, 0);
  if (child == 0) _exit(fails([&] { return can_read(*inherited); }, {"forked", "in.tif"}) ? 0 : 1);
  int status = -1;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
}

TEST_F(Host, ClosingInTheMiddleOfReadAheadStopsItAndClosesEveryHandle) {
  Probe probe{.size = {2048, 100000}, .on_decode = [](const Rect&) {
                std::this_thread::sleep_for(std::chrono::milliseconds(2));
                return true;
              }};
  const std::string mosaic =
      write_text("mosaic.vrt", vrt(probe.size, plain_band("UInt16", simple_source(probe.name()))));
  for (const std::string& input : {probe.name(), mosaic}) {
    for (const std::string& name : ways_in(input, probe.size)) {
      start_pass(*open(name));
      EXPECT_EQ(probe.open_now, 0) << name;
    }
  }
}

int CPL_STDCALL third_time_stop(double /*done*/, const char* /*message*/, void* calls) {
  return ++*static_cast<int*>(calls) < 3 ? TRUE : FALSE;
}

TEST_F(Host, CancellingStopsABatchThatWouldRunForMinutes) {
  const Setting device("GPUFILTER_DEVICE", "cpu");
  Probe probe{.size = {4096, 4096}};
  for (const char* threads : {"1", "4"}) {
    const Setting workers("GDAL_NUM_THREADS", threads);
    const Dataset dataset = filtered("bilateral,size=301,sigma_value=9", probe.name());
    int calls = 0;
    EXPECT_TRUE(
        fails([&] { return can_read(*dataset, {}, third_time_stop, &calls); }, {"cancelled"}));
    calls = 0;
    GDALRasterIOExtraArg extra;
    INIT_RASTERIO_EXTRA_ARG(extra);
    extra.pfnProgress = third_time_stop;
    extra.pProgressData = &calls;
    std::vector<float> zoomed_out(100 * 100);
    EXPECT_TRUE(fails(
        [&] {
          return dataset->GetRasterBand(1)->RasterIO(GF_Read, 0, 0, 4096, 4096, zoomed_out.data(),
                                                     100, 100, GDT_Float32, 0, 0,
                                                     &extra) == CE_None;
        },
        {"cancelled"}));
    EXPECT_EQ(pixels_computed(dataset), 0);
    EXPECT_TRUE(eventually([] { return plugin::Batch::bytes_in_flight() == 0; }));
  }
}

TEST_F(Host, CancellingReachesAFilterThatIsAnothersSource) {
  const Setting device("GPUFILTER_DEVICE", "cpu");
  const Probe probe{.size = {2048, 2048}};
  const std::string slow = "GPUFILTER:bilateral,size=301,sigma_value=9:" + probe.name();
  const std::string in_a_vrt =
      write_text("slow.vrt", vrt(probe.size, plain_band("Float32", simple_source(slow))));
  for (const char* threads : {"1", "4"}) {
    const Setting workers("GDAL_NUM_THREADS", threads);
    for (const std::string& inner : {slow, in_a_vrt}) {
      const Dataset dataset = filtered("max,edge=wrap", inner);
      int calls = 0;
      EXPECT_TRUE(
          fails([&] { return can_read(*dataset, {}, third_time_stop, &calls); }, {"cancelled"}));
      EXPECT_TRUE(eventually([] { return plugin::Batch::bytes_in_flight() == 0; }));
      EXPECT_EQ(pixels_computed(dataset), 0);
    }
  }
}

TEST_F(Host, ACancelledReadCanBeRepeatedThroughEveryWayIn) {
  const Cells expected = single_threaded();
  for (const std::string& name : ways_in(source, kSize)) {
    // An older VRT keeps the callback from its sources.
    if (name.starts_with('<') && !GPUFILTER_GDAL_FROM(3, 10)) continue;
    const Dataset dataset = open(name);
    EXPECT_TRUE(can_read(*dataset, Rect{0, 0, 1, 1}));
    const Messages messages;
    EXPECT_FALSE(can_read(*dataset, {}, [](double, const char*, void*) { return FALSE; })) << name;
    EXPECT_TRUE(same(expected, read(dataset))) << name;
  }
}

using HostDeathTest = GdalTest;

TEST_F(HostDeathTest, ExitingWithDatasetsOpenAndBusyIsClean) {
  for (const bool destroys_drivers : {false, true}) {
    const auto leave = [&] {
      // Static, as the workers may read it until the exit handlers have run.
      static Probe probe{.size = {2048, 100000}};
      static std::vector<GDALDataset*> left_open;
      Strings names = ways_in(probe.name(), probe.size, "9");
      // GDAL itself crashes if it has to close a processed VRT, whatever the steps.
      if (destroys_drivers) names.pop_back();
      for (const std::string& name : names) {
        start_pass(*left_open.emplace_back(open(name).release()));
      }
      std::filesystem::remove(path(""));
      if (destroys_drivers) GDALDestroyDriverManager();
      std::exit(0);
    };
    EXPECT_EXIT(leave(), testing::ExitedWithCode(0), "^$");
  }
}

}  // namespace
}  // namespace gpufilter::test
