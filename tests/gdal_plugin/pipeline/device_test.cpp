// The choice of device, and recovery from a GPU that fails.
#include "gdal_plugin/pipeline/device.h"

#include <atomic>
#include <cstring>
#include <filesystem>

#include "core/system/error.h"
#include "cpu/cpu_backend.h"
#include "cuda/cuda_backend.h"
#include "tests/gdal_plugin/probe.h"
#include "tests/gdal_plugin/support.h"

#if GPUFILTER_HAS_COMMAND
#include <gdalalgorithm.h>
#endif

namespace gpufilter::test {
namespace {

/// The CPU under a GPU's name. After `good_runs` it scribbles on its results and fails.
class FaultyBackend final : public Backend {
 public:
  std::atomic<int> good_runs = 1 << 30;
  bool out_of_memory = false;

  [[nodiscard]] std::string name() const override { return "cuda:0"; }
  [[nodiscard]] size_t peak_device_bytes() const override { return 1234; }
  [[nodiscard]] std::string describe(const Pass& pass) const override {
    return cpu_->describe(pass);
  }

  HostBuffer allocate(size_t bytes) override {
    if (out_of_memory) throw DeviceError("no memory to pin");
    return cpu_->allocate(bytes);
  }

  void run(const Plan& plan, const Tiles& tiles, const std::stop_token& stop) override {
    cpu_->run(plan, tiles, stop);
    if (good_runs-- > 0) return;
    std::memset(tiles.results.front().cells, 0x5a, tiles.rect().width);
    throw DeviceError("an illegal memory access was encountered");
  }

 private:
  std::shared_ptr<Backend> cpu_ = cpu::open_backend();
};

/// From the makers' specifications: multiprocessors, their float units, and the clock.
cuda::Card h100() { return {"H100", 132, 132 * 128 * 1.98e9, 2, 48e9}; }
cuda::Card rtx_4060() { return {"RTX 4060", 24, 24 * 128 * 2.46e9, 64, 12e9}; }
cuda::Card gt_1030() { return {"GT 1030", 3, 3 * 128 * 1.47e9, 32, 3e9}; }

class Devices : public GdalTest {
 public:
  Devices() {
    const auto find = [this](int index) {
      ++questions;
      if (!present || index != 0) throw DeviceError("no NVIDIA driver; install one");
      return card;
    };
    plugin::hardware() = {.cores = [this] { return cores; },
                          .card = find,
                          .open =
                              [this, find](int index, MemoryLimit limit) {
                                find(index);
                                ++openings;
                                budget = limit.bytes;
                                return gpu;
                              },
                          .started = [this] { return started; }};
  }
  ~Devices() override { plugin::hardware() = real_; }

 protected:
  Dataset open_on(const char* device, const std::string& filter = "max,size=9") {
    const Setting choice("GPUFILTER_DEVICE", device);
    return filtered(filter, probe.name());
  }

  /// What `auto` takes for a pass over a large raster.
  std::string choice_for(const std::string& filter, GDALDataType type, const cuda::Card& found,
                         int threads) {
    card = found;
    const Setting count("GDAL_NUM_THREADS", std::to_string(threads).c_str());
    const Probe large{.size = {50000, 50000}, .type = type, .value = nullptr};
    const Setting choice("GPUFILTER_DEVICE", "auto");
    const Dataset dataset = filtered(filter, large.name());
    advise_all(*dataset);
    // The choice comes before the first look at the callback, so nothing need be computed.
    const Messages cancelled;
    EXPECT_FALSE(
        can_read(*dataset, Rect{0, 0, 1, 1}, [](double, const char*, void*) { return 0; }));
    reason = report(*dataset, "DEVICE_REASON");
    return report(*dataset, "DEVICE");
  }

  Probe probe{.size = {1100, 2000}};
  int cores = 64;
  cuda::Card card = h100();
  std::string reason;
  std::shared_ptr<FaultyBackend> gpu = std::make_shared<FaultyBackend>();
  bool present = true;
  bool started = false;
  int questions = 0;
  int openings = 0;
  size_t budget = 0;

 private:
  plugin::Hardware real_ = plugin::hardware();
};

constexpr const char* kCostly = "median,size=9";

TEST_F(Devices, ASmallJobNeverWaitsForAGpu) {
  probe.size = {100000, 100000};
  const Dataset dataset = open_on("auto", kCostly);
  EXPECT_TRUE(can_read(*dataset, Rect{5000, 5000, 100, 100}));
  EXPECT_EQ(report(*dataset, "DEVICE"), "cpu");
  EXPECT_EQ(report(*dataset, "PEAK_GPU_BYTES"), "0");
  EXPECT_EQ(questions, 0);
}

TEST_F(Devices, ALargeJobTakesTheGpuAtItsFirstReadAndKeepsIt) {
  probe.size = {2000, 5000000};
  const Setting memory("GPUFILTER_GPU_MEMORY", "60MB");
  for (const bool advised : {true, false}) {
    openings = 0;
    const Dataset dataset = open_on("auto", kCostly);
    if (advised) advise_all(*dataset);
    EXPECT_EQ(openings, 0);
    EXPECT_TRUE(can_read(*dataset, Rect{0, 0, advised ? 9 : 2000, 1}));
    EXPECT_TRUE(can_read(*dataset, Rect{900, 90000, 1, 1}));
    EXPECT_EQ(report(*dataset, "DEVICE"), "cuda:0");
    EXPECT_EQ(report(*dataset, "PEAK_GPU_BYTES"), "1234");
    EXPECT_EQ(openings, 1);
  }
  EXPECT_EQ(budget, size_t{60} << 20);
}

TEST_F(Devices, AWeakCardIsTakenOnlyBesideFewThreads) {
  EXPECT_EQ(choice_for("median,size=15", GDT_Float32, gt_1030(), 2), "cuda:0");
  EXPECT_EQ(choice_for("median,size=15", GDT_Float32, rtx_4060(), 16), "cuda:0");
  EXPECT_EQ(choice_for("median,size=15", GDT_Float32, h100(), 32), "cuda:0");
  openings = 0;
  EXPECT_EQ(choice_for("median,size=15", GDT_Float32, gt_1030(), 16), "cpu");
  EXPECT_EQ(openings, 0);
  for (const char* words : {"s on 16 CPU cores", "s on the GT 1030"}) {
    EXPECT_NE(reason.find(words), std::string::npos) << reason;
  }
}

TEST_F(Devices, ThreadsBeyondTheCoresCountForNothing) {
  cores = 2;
  EXPECT_EQ(choice_for("median,size=15", GDT_Float32, gt_1030(), 16), "cuda:0");
}

TEST_F(Devices, SlowDoublesLoseACardOnlyTheWorkThatNeedsThem) {
  cuda::Card with_fast_doubles = rtx_4060();
  with_fast_doubles.double_cost = 2;
  const std::string blur = "gaussian,size=301";
  EXPECT_EQ(choice_for(blur, GDT_Float64, with_fast_doubles, 16), "cuda:0");
  EXPECT_EQ(choice_for(blur, GDT_Float64, rtx_4060(), 16), "cpu");
  EXPECT_EQ(choice_for(blur, GDT_Float32, rtx_4060(), 8), "cuda:0");
}

TEST_F(Devices, ASlowBusLosesACardTheCheapFilters) {
  cuda::Card on_one_lane = rtx_4060();
  on_one_lane.bus_bytes_per_second = 0.75e9;
  EXPECT_EQ(choice_for("gaussian,size=51", GDT_Float32, rtx_4060(), 2), "cuda:0");
  EXPECT_EQ(choice_for("gaussian,size=51", GDT_Float32, on_one_lane, 2), "cpu");
  EXPECT_EQ(choice_for("median,size=31", GDT_Float32, on_one_lane, 2), "cuda:0");
}

TEST_F(Devices, NoCardIsAskedForWhenTheCpuKeepsUpWithTheReader) {
  EXPECT_EQ(choice_for("median,size=3", GDT_Float32, h100(), 16), "cpu");
  EXPECT_EQ(questions, 0);
}

TEST_F(Devices, TheBusIsAsFastAsItsSlowerEnd) {
  std::filesystem::create_directories(path("slot/card"));
  const auto speed = [&] { return cuda::link_speed(path("slot/card")); };
  const double unknown = speed();
  write_text("slot/card/max_link_speed", "Unknown\n");
  write_text("slot/card/current_link_width", "16\n");
  EXPECT_EQ(speed(), unknown);
  write_text("slot/card/max_link_speed", "16.0 GT/s PCIe\n");
  EXPECT_NEAR(speed(), 25e9, 2e9);
  write_text("slot/max_link_speed", "8.0 GT/s PCIe\n");
  EXPECT_NEAR(speed(), 12e9, 1e9);
  EXPECT_GT(unknown, 0);
  EXPECT_LT(unknown, speed());
}

TEST_F(Devices, AnAdvisedPassDecodesItsFirstRowsWhileTheGpuStarts) {
  bool decoded = false;
  plugin::hardware().open = [&](int, MemoryLimit) {
    decoded = eventually([&] { return probe.decoded_blocks == probe.block_count(); });
    return gpu;
  };
  const Dataset dataset = open_on("cuda");
  advise_all(*dataset);
  EXPECT_TRUE(can_read(*dataset, Rect{0, 0, 256, 256}));
  EXPECT_TRUE(decoded);
}

TEST_F(Devices, CpuNeverTouchesTheGpu) {
  started = true;
  EXPECT_TRUE(can_read(*open_on("cpu", kCostly)));
  EXPECT_EQ(questions, 0);
}

TEST_F(Devices, WithoutAGpuAutoQuietlyUsesTheCpu) {
  present = false;
  started = true;
  const Messages messages;
  const Dataset dataset = open_on("auto", kCostly);
  EXPECT_TRUE(can_read(*dataset));
  EXPECT_EQ(questions, 1);
  EXPECT_EQ(report(*dataset, "DEVICE"), "cpu");
  EXPECT_EQ(messages.warnings, Strings());
}

TEST_F(Devices, WithoutThatGpuCudaFailsWithTheCause) {
  const Dataset dataset = open_on("cuda:3");
  EXPECT_TRUE(fails([&] { return can_read(*dataset); }, {"no NVIDIA driver; install one"}));
  EXPECT_EQ(pixels_computed(dataset), 0);
}

TEST_F(Devices, AfterAFaultAutoWarnsOnceAndRecomputesOnTheCpu) {
  const Cells expected = read(open_on("cpu", kCostly));
  started = true;
  for (const bool out_of_memory : {false, true}) {
    gpu->good_runs = 2;
    gpu->out_of_memory = out_of_memory;
    const Messages messages;
    const Dataset dataset = open_on("auto", kCostly);
    for_each_piece(expected.rect, {1100, 300}, [&](const Rect& rect) {
      EXPECT_TRUE(same(expected.crop(rect), read(dataset, rect)));
    });
    ASSERT_EQ(messages.warnings.size(), 1);
    EXPECT_NE(messages.warnings[0].find(out_of_memory ? "no memory" : "illegal"),
              std::string::npos);
    EXPECT_EQ(report(*dataset, "DEVICE"), "cpu");
  }
}

#if GPUFILTER_HAS_COMMAND
TEST_F(Devices, TheCommandTellsWhichDeviceFinishedTheJob) {
  started = true;
  gpu->good_runs = 1;
  const Setting choice("GPUFILTER_DEVICE", "auto");
  const Messages messages;
  const auto command =
      GDALGlobalAlgorithmRegistry::GetSingleton().Instantiate("raster")->InstantiateSubAlgorithm(
          "gpufilter");
  ASSERT_TRUE(
      command->ParseCommandLineArguments({"--filter", kCostly, probe.name(), path("out.tif")}));
  ASSERT_TRUE(command->Run());
  EXPECT_EQ(command->GetArg("device-used")->Get<std::string>(),
            "cpu: cuda:0 failed: an illegal memory access was encountered");
}
#endif

TEST_F(Devices, AfterAFaultCudaFailsTheReadAndCachesNoBadBlock) {
  const Cells expected = read(open_on("cpu"));
  gpu->good_runs = 2;
  const Dataset dataset = open_on("cuda");
  EXPECT_TRUE(fails([&] { return can_read(*dataset); }, {"illegal memory access"}));
  EXPECT_TRUE(fails([&] { return dataset->GetRasterBand(1)->GetLockedBlockRef(0, 7) != nullptr; },
                    {"illegal memory access"}));
  EXPECT_EQ(report(*dataset, "DEVICE"), "cuda:0");

  gpu->good_runs = 1 << 30;
  EXPECT_TRUE(same(expected, read(dataset)));
}

using RealGpu = GdalTest;

TEST_F(RealGpu, IsReportedAndAgreesWithTheCpu) {
  try {
    static_cast<void>(cuda::list_devices());
  } catch (const DeviceError& error) {
    GTEST_SKIP() << error.what();
  }
  Probe probe{.size = {5000, 3000}};
  const auto median_on = [&](const char* device) {
    const Setting choice("GPUFILTER_DEVICE", device);
    return filtered("median,size=7", probe.name());
  };
  const Dataset dataset = median_on("cuda");
  EXPECT_TRUE(same(read(median_on("cpu")), read(dataset)));
  EXPECT_EQ(report(*dataset, "DEVICE"), "cuda:0");
  EXPECT_GT(std::stoll(report(*dataset, "PEAK_GPU_BYTES")), 0);
}

}  // namespace
}  // namespace gpufilter::test
