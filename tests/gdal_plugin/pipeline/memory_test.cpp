// Memory stays bounded, whatever the raster's shape and the cache's size.
#include <malloc.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <thread>

#include "gdal_plugin/pipeline/batch.h"
#include "tests/gdal_plugin/probe.h"
#include "tests/gdal_plugin/support.h"

namespace gpufilter::test {
namespace {

/// Beyond GDAL's cache.
constexpr int64_t kAllowance = int64_t{512} << 20;

/// Samples the heap while it lives. The sanitizers have their own, so there it counts only batches.
class PeakMemory {
 public:
  [[nodiscard]] int64_t growth() const { return peak_ - start_; }

 private:
  static int64_t now() {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    return plugin::Batch::bytes_in_flight();
#else
    // Its fields are ints, but a test that held 4 GB would have been seen passing the limit.
    const struct mallinfo heap = mallinfo();
    return int64_t{static_cast<unsigned>(heap.uordblks)} + static_cast<unsigned>(heap.hblkhd);
#endif
  }

  int64_t start_ = now();
  std::atomic<int64_t> peak_ = start_;
  std::jthread sampler_{[this](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      peak_ = std::max(peak_.load(), now());
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
  }};
};

class Memory : public GdalTest {
 protected:
  /// Reads the first rows of every band, as gdal_translate would.
  static void expect_bounded(const std::string& filter, Probe& probe, int rows, int step) {
    const CacheSize cache(1);
    probe.value = nullptr;
    const PeakMemory memory;
    const Dataset dataset = filtered(filter, probe.name());
    advise_all(*dataset);
    const int width = dataset->GetRasterXSize();
    std::vector<uint8_t> swath(static_cast<size_t>(width) * step * probe.bands);
    for (int y = 0; y < rows; y += step) {
      ASSERT_EQ(dataset->RasterIO(GF_Read, 0, y, width, step, swath.data(), width, step, GDT_Byte,
                                  probe.bands, nullptr, 0, 0, 0),
                CE_None);
    }
    EXPECT_LT(memory.growth(), kAllowance);
    EXPECT_LT(pixels_computed(dataset), int64_t{width} * rows * probe.bands + (int64_t{160} << 20));
  }
};

TEST_F(Memory, ARasterAMillionCellsWide) {
  Probe tiled{.size = {1000000, 100000}};
  expect_bounded("max", tiled, 64, 4);
  Probe striped{.size = tiled.size, .block = {1000000, 1}};
  expect_bounded("max", striped, 64, 4);
}

TEST_F(Memory, OneHugeStrip) {
  Probe probe{.size = {12000, 6000}, .block = {12000, 6000}};
  expect_bounded("max", probe, 1024, 256);
}

TEST_F(Memory, TwoHundredInterleavedBands) {
  Probe probe{.size = {1024, 100000}, .bands = 200, .interleaved = true};
  expect_bounded("max", probe, 256, 16);
  EXPECT_LE(probe.decoded_blocks, 4 * 4);
}

TEST_F(Memory, ALargeMedian) {
  Probe probe{.size = {1024, 100000}};
  expect_bounded("median,size=151", probe, 16, 16);
}

TEST_F(Memory, AnIdleDatasetGivesUpWhatItReadAhead) {
  Probe probe{.size = {65536, 100000}, .value = nullptr};
  const auto start = [&] {
    Dataset dataset = filtered("max", probe.name());
    advise_all(*dataset);
    EXPECT_TRUE(can_read(*dataset, Rect{0, 0, 65536, 1}));
    return dataset;
  };
  // Each reads a row of 32 MB ahead, so together they use up the budget for that.
  std::array<Dataset, 6> idle;
  std::ranges::generate(idle, start);
  const Dataset busy = start();
  EXPECT_LE(plugin::Batch::bytes_in_flight(), plugin::Batch::kBudget + (16 << 20));
  int y = 0;
  EXPECT_TRUE(eventually([&] {
    return can_read(*busy, Rect{0, ++y % 256, 65536, 1}) &&
           pixels_computed(busy) >= 2 * 65536 * 256;
  }));
}

TEST_F(Memory, WorkersNeitherWriteOtherDatasetsBlocksNorLetThemPileUp) {
  Probe probe{.size = {4096, 12000}, .value = nullptr};
  std::atomic<int> foreign_writes = 0;
  int64_t peak = 0;
  Probe sink{.size = probe.size, .on_write = [&, owner = std::this_thread::get_id()] {
               foreign_writes += std::this_thread::get_id() != owner;
             }};
  probe.on_decode = [](const Rect&) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    return true;
  };
  const CacheSize cache(4);
  const Dataset output = open(sink.name(), GDAL_OF_UPDATE);
  const auto watch = [](double, const char*, void* data) {
    auto& most = *static_cast<int64_t*>(data);
    most = std::max<int64_t>(most, GDALGetCacheUsed64());
    return TRUE;
  };
  ASSERT_EQ(GDALDatasetCopyWholeRaster(filtered("max", probe.name()).get(), output.get(), nullptr,
                                       watch, &peak),
            CE_None);
  EXPECT_EQ(foreign_writes, 0);
  EXPECT_LT(peak, 48 << 20);
}

}  // namespace
}  // namespace gpufilter::test
