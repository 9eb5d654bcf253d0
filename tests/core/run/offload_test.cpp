// Cutting work for a device's memory and watchdog, on a device that exists only here.
#include "core/run/offload.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

#include "core/run/execute.h"
#include "core/system/error.h"
#include "core/text/stack.h"

namespace gpufilter {
namespace {

using namespace std::chrono_literals;

constexpr size_t kMegabyte = size_t{1} << 20;

/// Copies the source instead of filtering it, and keeps a record of what it was asked to do.
class FakeDevice final : public Accelerator {
 public:
  size_t capacity = 1024 * kMegabyte;
  double slowness = 0;  ///< true time over nominal time
  int failing_run = -1;
  std::function<void()> on_pause = [] {};

  std::mutex mutex;
  size_t held = 0;
  size_t peak = 0;
  int allocations = 0;
  int runs = 0;
  std::vector<double> launches;

  std::byte* allocate(size_t bytes) override {
    const std::scoped_lock lock(mutex);
    if (held + bytes > capacity) return nullptr;
    held += bytes;
    peak = std::max(peak, held);
    ++allocations;
    std::vector<std::byte> token(1);
    std::byte* memory = token.data();
    blocks_[memory] = {std::move(token), bytes};
    return memory;
  }

  void release(std::byte* memory) noexcept override {
    const std::scoped_lock lock(mutex);
    held -= blocks_.extract(memory).mapped().second;
  }

  [[nodiscard]] size_t bytes_for(const Plan& plan, const Rect& rect,
                                 const Pacing& /*pacing*/) const override {
    return 8 * (plan.source_rect(rect).area() + rect.area());
  }

  [[nodiscard]] double nominal_seconds(const Pass& /*pass*/, Size results) const override {
    return 1e-8 * static_cast<double>(results.area());
  }

  [[nodiscard]] int64_t least_parallel_results(const Pass& /*pass*/) const override { return 256; }

  double run(const Plan& plan, const Tiles& tiles, std::byte* memory,
             const Pacing& pacing) override {
    const ConstTile& source = tiles.sources.front();
    const Tile& result = tiles.results.front();
    const std::scoped_lock lock(mutex);
    if (runs++ == failing_run) throw DeviceError("the fake device failed");
    EXPECT_GE(blocks_.at(memory).second, bytes_for(plan, result.rect, pacing));
    EXPECT_EQ(source.rect, plan.source_rect(result.rect));
    const ConstTile from = source.crop(result.rect);
    for (int64_t y = 0; y < result.rect.height; ++y) {
      std::memcpy(result.cells + y * result.pitch, from.cells + y * from.pitch, result.rect.width);
    }
    Clock clock(*this, pacing);
    std::vector<std::byte> scratch(3 * round_up<int64_t>(source.rect.width, 256) *
                                   source.rect.height);
    Arena arena(scratch.data());
    execute(plan, tiles, clock, arena);
    return clock.seconds;
  }

 private:
  /// Kernels that only note how long they would take.
  struct Clock final : Kernels {
    Clock(FakeDevice& owner, const Pacing& pace) : device(owner), pacing(pace) {}

    void find_validity(const KernelJob& job, Arena& arena) override { run(job, arena); }
    void run(const KernelJob& job, Arena& /*arena*/) override {
      device.launches.push_back(device.slowness *
                                device.nominal_seconds(*job.pass, job.rect.size()));
      seconds += device.launches.back();
    }
    [[nodiscard]] bool takes(const Pass& pass, Size results) const override {
      return pacing.takes(pass, results);
    }
    void pause() override { device.on_pause(); }

    FakeDevice& device;
    const Pacing& pacing;
    double seconds = 0;
  };

  std::map<std::byte*, std::pair<std::vector<std::byte>, size_t>> blocks_;
};

class OffloadTest : public testing::Test {
 protected:
  static constexpr Rect kRaster{0, 0, 1500, 1100};

  /// Runs the chain for `rect`, and expects each of its cells to have been written.
  void run(std::string_view chain, size_t limit, const Rect& rect = kRaster,
           const std::stop_token& stop = {}) {
    std::vector<Filter> filters;
    for (const Stack& link : parse_chain(chain))
      filters.push_back(link.filters().front().resolve(DataType::uint8));
    const std::vector source(kRaster.area(), std::byte{7});
    std::vector<std::byte> result(rect.area());
    offload_.run(Plan(filters, {}, kRaster.size()),
                 {{{kRaster, DataType::uint8, source.data(), nullptr, kRaster.width}},
                  {{rect, DataType::uint8, result.data(), nullptr, rect.width}}},
                 limit, stop);
    EXPECT_EQ(std::ranges::count(result, std::byte{7}), rect.area());
  }

  std::string refusal(std::string_view chain, size_t limit) {
    try {
      run(chain, limit);
    } catch (const DeviceError& error) {
      return error.what();
    }
    return "it ran";
  }

  std::shared_ptr<FakeDevice> device_ = std::make_shared<FakeDevice>();
  Offload offload_{device_, 1s};
};

TEST_F(OffloadTest, TheLimitHoldsAcrossThreads) {
  std::vector<std::jthread> threads;
  for (const char* filter : {"median", "median,size=51", "max,size=201", "median,size=9"}) {
    for (int i = 0; i < 2; ++i) threads.emplace_back([=, this] { run(filter, 2 * kMegabyte); });
  }
  threads.clear();
  EXPECT_LE(device_->peak, 2 * kMegabyte);
  EXPECT_GE(offload_.memory().peak(), device_->peak);
  EXPECT_LE(offload_.memory().peak(), 2 * kMegabyte);
}

TEST_F(OffloadTest, ALoweredLimitHoldsFromThenOn) {
  run("median", 512 * kMegabyte);
  ASSERT_GT(offload_.memory().held(), kMegabyte);
  run("median", kMegabyte);
  EXPECT_LE(offload_.memory().held(), kMegabyte);
}

TEST_F(OffloadTest, MemoryIsReusedFromPieceToPiece) {
  run("median", kMegabyte);
  EXPECT_GT(device_->runs, 10 * device_->allocations);
}

TEST_F(OffloadTest, PiecesShrinkWhenAnotherProcessHasTheMemory) {
  device_->capacity = kMegabyte / 2;
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (int i = 0; i < 4; ++i) threads.emplace_back([this] { run("median", 512 * kMegabyte); });
}

TEST_F(OffloadTest, AWindowThatCannotFitNamesTheMemoryItNeeds) {
  const std::string over_limit = refusal("max,size=1001", kMegabyte);
  EXPECT_NE(over_limit.find("needs 3 MB"), std::string::npos) << over_limit;
  EXPECT_NE(over_limit.find("GPUFILTER_GPU_MEMORY allows 1 MB"), std::string::npos) << over_limit;

  device_->capacity = kMegabyte;
  const std::string taken = refusal("max,size=1001", 512 * kMegabyte);
  EXPECT_NE(taken.find("needs 3 MB of GPU memory, and the GPU has less"), std::string::npos)
      << taken;
}

TEST_F(OffloadTest, AFailedPieceGivesItsMemoryBack) {
  device_->failing_run = 0;
  device_->capacity = 9 * kMegabyte;
  EXPECT_EQ(refusal("max,size=801", 9 * kMegabyte), "the fake device failed");
  run("max,size=801", 9 * kMegabyte, {600, 500, 200, 200});
}

TEST_F(OffloadTest, IdleMemoryGoesBack) {
  run("median", 64 * kMegabyte);
  for (int wait = 0; wait < 3000 && offload_.memory().held() != 0; ++wait) {
    std::this_thread::sleep_for(10ms);
  }
  const std::scoped_lock lock(device_->mutex);
  EXPECT_GT(device_->peak, 0);
  EXPECT_EQ(device_->held, 0);
}

TEST_F(OffloadTest, LaunchesOnASlowDeviceStayShort) {
  device_->slowness = 60;
  run("median", 512 * kMegabyte);
  EXPECT_LT(device_->launches.front(), 0.1);
  EXPECT_LE(std::ranges::max(std::span(device_->launches).subspan(1)), Offload::kPieceSeconds);
}

TEST_F(OffloadTest, PiecesGrowOnAFastDevice) {
  device_->slowness = 1;
  run("median", 512 * kMegabyte);
  EXPECT_GT(device_->launches.back(), 3 * device_->launches.front());
}

TEST_F(OffloadTest, AChainWhoseHaloDwarfsThePieceIsCutPassByPass) {
  device_->slowness = 16;
  int pauses = 0;
  device_->on_pause = [&] { ++pauses; };
  run("median,size=301|median,size=301|median,size=301|median,size=301", 512 * kMegabyte,
      {700, 500, 10, 10});
  EXPECT_EQ(device_->runs, 1);
  EXPECT_GT(pauses, 4);
  EXPECT_LE(std::ranges::max(device_->launches), Offload::kPieceSeconds);
}

TEST_F(OffloadTest, AStopRequestEndsTheWaitForMemory) {
  const auto pool = std::make_shared<MemoryPool>(
      MemoryPool::Supply{
          [device = device_](size_t bytes) { return device->allocate(bytes); },
          [device = device_](std::byte* memory, size_t) { device->release(memory); }},
      1ms);
  const auto all = pool->acquire(kMegabyte, kMegabyte);
  std::stop_source stop;
  const std::jthread waiter(
      [&] { EXPECT_THROW((void)pool->acquire(1, kMegabyte, stop.get_token()), Cancelled); });
  stop.request_stop();
}

}  // namespace
}  // namespace gpufilter
