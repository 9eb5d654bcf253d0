// The choice of device, and recovery from a GPU that fails.
#include "gdal_plugin/pipeline/device.h"

#include <gdalalgorithm.h>

#include <atomic>
#include <cstring>

#include "core/system/error.h"
#include "cpu/cpu_backend.h"
#include "cuda/cuda_backend.h"
#include "tests/gdal_plugin/probe.h"
#include "tests/gdal_plugin/support.h"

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

class Devices : public GdalTest {
 public:
  Devices() {
    plugin::gpu_access() = {[this](int index, MemoryLimit limit) -> std::shared_ptr<Backend> {
                              ++openings;
                              budget = limit.bytes;
                              if (!present || index != 0)
                                throw DeviceError("no NVIDIA driver; install one");
                              return gpu;
                            },
                            [this] { return started; }};
  }
  ~Devices() override { plugin::gpu_access() = real_; }

 protected:
  Dataset open_on(const char* device, const std::string& filter = "max,size=9") {
    const Setting choice("GPUFILTER_DEVICE", device);
    return filtered(filter, probe.name());
  }

  Probe probe{.size = {1100, 2000}};
  std::shared_ptr<FaultyBackend> gpu = std::make_shared<FaultyBackend>();
  bool present = true;
  bool started = false;
  int openings = 0;
  size_t budget = 0;

 private:
  plugin::GpuAccess real_ = plugin::gpu_access();
};

constexpr const char* kCostly = "median,size=9";

TEST_F(Devices, ASmallJobNeverWaitsForAGpu) {
  probe.size = {100000, 100000};
  const Dataset dataset = open_on("auto", kCostly);
  EXPECT_TRUE(can_read(*dataset, Rect{5000, 5000, 100, 100}));
  EXPECT_EQ(report(*dataset, "DEVICE"), "cpu");
  EXPECT_EQ(report(*dataset, "PEAK_GPU_BYTES"), "0");
  EXPECT_EQ(openings, 0);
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

TEST_F(Devices, CpuNeverTouchesTheGpu) {
  started = true;
  EXPECT_TRUE(can_read(*open_on("cpu", kCostly)));
  EXPECT_EQ(openings, 0);
}

TEST_F(Devices, WithoutAGpuAutoQuietlyUsesTheCpu) {
  present = false;
  started = true;
  const Messages messages;
  const Dataset dataset = open_on("auto", kCostly);
  EXPECT_TRUE(can_read(*dataset));
  EXPECT_EQ(openings, 1);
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
